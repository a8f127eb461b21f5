package io.mpxyd.conformance.socket;

import static io.mpxyd.protocol.mix.MixStatus.EADDRINUSE;

import io.mpxyd.channel.SocketPaths;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.RingPair;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;

/** Listening, connecting and ending. */
final class ConnectionCases {
  private static final byte[] QUESTION = Span.pattern(1, 64);
  private static final byte[] ANSWER = Span.pattern(2, 64);

  /** A listener, and a pair whose request it has not yet answered. */
  private record Call(
      RawClient listener, int port, RingPair caller, Message response, Message request) {
    static Call make(Trial trial) {
      RawClient listener = RawClient.open(trial);
      int port = listener.listen(1);
      RingPair caller = RawClient.open(trial).pair();
      Message response = caller.connect(port, QUESTION);
      return new Call(listener, port, caller, response, listener.session.event(MixOp.CM_REQ));
    }
  }

  private ConnectionCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "CH-5", "a closed socket ends its connections and its listeners", ConnectionCases::gone);
    cases.add("MIX-23", "a port has one listener", ConnectionCases::portInUse);
    cases.add(
        "MIX-23",
        "port 0 needs its capability",
        trial ->
            RawClient.open(trial, 0).session.expectRefusal(Message.of(MixOp.LISTEN), EADDRINUSE));
    cases.add(
        "MIX-24",
        "freeing a listener refuses what waits, and keeps what stands",
        ConnectionCases::stopListening);
    cases.add(
        "MIX-25 MIX-26",
        "a request and its acceptance carry their data, the user and the id",
        ConnectionCases::accepted);
    cases.add("MIX-27", "a reject carries its data", ConnectionCases::rejected);
    cases.add("MIX-28", "a pair connects once", ConnectionCases::onlyOnce);
    cases.add("MIX-28", "65 bytes of private data end the session", ConnectionCases::tooMuchData);
    cases.add("MIX-29", "a full backlog refuses", ConnectionCases::backlog);
    cases.add(
        "MIX-29 MIX-30",
        "an attempt times out, and the listener is told",
        ConnectionCases::timedOut);
    cases.add(
        "MIX-30", "accepting an unknown request ends the pair", ConnectionCases::unknownRequest);
    cases.add(
        "MIX-31 MIX-33", "a close delivers what was posted, and ends once", ConnectionCases::close);
    cases.add(
        "MIX-31", "a close that cannot deliver runs out of time", ConnectionCases::closeTimesOut);
    cases.add(
        "MIX-31",
        "a second close does not put the deadline off",
        trial -> closeTwice(trial, 50, 3_600_000));
    cases.add(
        "MIX-31",
        "a second close brings the deadline forward",
        trial -> closeTwice(trial, 3_600_000, 50));
    cases.add(
        "MIX-32 MIX-46",
        "an abort flushes both sides, and a second does nothing",
        ConnectionCases::abort);
    cases.add(
        "MIX-34", "requests may be posted before the connection stands", ConnectionCases::early);
  }

  private static void gone(Trial trial) {
    Call call = Call.make(trial);
    RingPair acceptor = call.listener().pair();
    acceptor.accept(call.request());
    call.caller().expectEstablished(MixOp.CM_REP);
    call.listener().session.close();
    call.caller().expectEnded(Cause.CLIENT_GONE);
  }

  private static void portInUse(Trial trial) {
    RawClient client = RawClient.open(trial);
    Message again = Message.of(MixOp.LISTEN).with(MixListen.SID, client.listen(1));
    client.session.expectRefusal(again, EADDRINUSE);
    RawClient.open(trial).session.expectRefusal(again, EADDRINUSE);
  }

  private static void stopListening(Trial trial) {
    Call call = Call.make(trial);
    Duet<RingPair> duet = new Duet<>(call.caller(), call.listener().pair());
    duet.far().accept(call.request());
    duet.near().expectEstablished(MixOp.CM_REP);
    duet.far().expectEstablished(MixOp.CM_RTU);
    RingPair waiting = call.caller().client.pair();
    waiting.connect(call.port());
    call.listener().session.event(MixOp.CM_REQ);
    call.listener().session.call(Message.of(MixOp.LISTEN_FREE, call.port()));
    waiting.expectEnded(Cause.NO_LISTENER);
    duet.expectWorking();
  }

  private static void accepted(Trial trial) {
    Call call = Call.make(trial);
    long id = call.response().get(MixConnect.CONNECTION_ID);
    expectData(call.request(), QUESTION, id)
        .expect(McmMsg.SPORT, MixCm.MSG_AT, call.port())
        .expect(McmMsg.D_ID, MixCm.MSG_AT, SocketPaths.ownUid());
    RingPair acceptor = call.listener().pair();
    acceptor.accept(call.request(), ANSWER);
    expectData(call.caller().expectEstablished(MixOp.CM_REP), ANSWER, id);
    acceptor.expectEstablished(MixOp.CM_RTU).expect(McmMsg.SYS_GUID, MixCm.MSG_AT, id);
    call.listener().session.expectNoEvent(MixOp.CM_REQ);
  }

  private static Message expectData(Message event, byte[] data, long id) {
    return event
        .expect(McmMsg.P_SIZE, MixCm.MSG_AT, data.length)
        .expect(McmMsg.P_DATA, MixCm.MSG_AT, data)
        .expect(McmMsg.SYS_GUID, MixCm.MSG_AT, id);
  }

  private static void rejected(Trial trial) {
    Call call = Call.make(trial);
    Message reject = RawClient.answer(MixOp.CM_REJECT, call.request(), ANSWER);
    call.listener().session.send(reject);
    call.caller()
        .expectEnded(Cause.REJECTED)
        .expect(MixEnded.P_SIZE, ANSWER.length)
        .expect(MixEnded.P_DATA, 0, ANSWER);
    call.listener().session.send(reject);
    call.listener().session.expectNoEvent(MixOp.ERROR_TEXT);
  }

  private static void onlyOnce(Trial trial) {
    Call call = Call.make(trial);
    RingPair pair = call.caller();
    pair.client.session.expectRefusal(pair.connectRequest(call.port(), QUESTION), EADDRINUSE);
    pair.client.session.expectRefusal(pair.acceptRequest(call.request()), EADDRINUSE);
  }

  private static void tooMuchData(Trial trial) {
    RingPair pair = RawClient.open(trial).pair();
    pair.client.session.send(pair.connectRequest(1, QUESTION).with(MixConnect.P_SIZE, 65));
    pair.client.session.expectEnd(MixStatus.EINVAL);
  }

  private static void backlog(Trial trial) {
    Call call = Call.make(trial);
    RingPair second = call.caller().client.pair();
    second.connect(call.port());
    second.expectEnded(Cause.BACKLOG_FULL);
  }

  private static void timedOut(Trial trial) {
    RawClient listener = RawClient.open(trial);
    RingPair caller = RawClient.open(trial).pair();
    caller.client.session.call(
        caller.connectRequest(listener.listen(1), QUESTION).with(MixConnect.TIMEOUT_MS, 1000));
    Message request = listener.session.event(MixOp.CM_REQ);
    caller.expectEnded(Cause.TIMED_OUT);
    listener.session.event(MixOp.CM_REJECT).expect(MixCm.CM_ID, request.get(MixCm.CM_ID));
    RingPair late = listener.pair();
    late.accept(request);
    late.expectEnded(Cause.WITHDRAWN);
  }

  private static void unknownRequest(Trial trial) {
    RingPair pair = RawClient.open(trial).pair();
    pair.accept(Message.of(MixOp.CM_REQ).with(MixCm.CM_ID, 0x7654321));
    pair.expectEnded(Cause.WITHDRAWN);
  }

  private static void close(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Posted send = duet.near().post(Work.send(duet.data(8)));
    duet.near().disconnect(60_000);
    duet.near().client.session.expectNoEvent(MixOp.ENDED);
    Posted receive = duet.far().post(Work.receive(duet.room(8)));
    duet.expectEnded(Cause.CLOSED);
    Expect.equal(
        "entries that are published at ENDED", 2, duet.near().completions.untaken().size());
    duet.near().expectSuccess(send);
    duet.far().expectReceipt(receive, send.work());
    duet.near().client.session.call(Message.of(MixOp.QP_FREE, duet.near().id));
    duet.near().client.session.expectNoEvent(MixOp.ENDED);
  }

  private static void closeTimesOut(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Posted send = duet.near().post(Work.send(duet.data(8)));
    duet.near().disconnect(50);
    duet.expectEnded(Cause.CLOSE_TIMED_OUT);
    duet.near().expectFailure(send, WcStatus.FLUSHED);
  }

  private static void closeTwice(Trial trial, long firstMs, long secondMs) {
    Duet<RingPair> duet = Duet.open(trial);
    duet.near().post(Work.send(duet.data(8)));
    duet.near().disconnect(firstMs);
    duet.near().disconnect(secondMs);
    duet.expectEnded(Cause.CLOSE_TIMED_OUT);
  }

  private static void abort(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Posted send = duet.near().post(Work.send(duet.data(8)).unsignalled());
    Posted receive = duet.near().post(Work.receive(duet.data(8)));
    duet.far().disconnect(0);
    duet.expectEnded(Cause.ABORTED);
    duet.near().expectFailure(send, WcStatus.FLUSHED);
    duet.near().expectFailure(receive, WcStatus.FLUSHED);
    duet.near().expectNoMore();
    duet.near().disconnect(0);
    duet.near().client.session.expectNoEvent(MixOp.ENDED);
  }

  private static void early(Trial trial) {
    Duet<RingPair> duet = new Duet<>(RawClient.open(trial).pair(), RawClient.open(trial).pair());
    Posted send = duet.near().post(Work.send(duet.data(8)));
    Posted receive = duet.far().post(Work.receive(duet.room(8)));
    RawClient.join(duet.near(), duet.far());
    duet.near().expectSuccess(send);
    duet.far().expectReceipt(receive, send.work());
  }
}
