package io.mpxyd.conformance.peer;

import io.mpxyd.conformance.link.Connection;
import io.mpxyd.conformance.link.Ends;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixOp;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Each step of the state machine up to CONNECTED, with loss and duplicates. */
final class ConnectingCases {
  private static final byte[] ASKED = Span.pattern(1, 64);
  private static final byte[] ANSWERED = Span.pattern(2, 64);

  private ConnectingCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "MCM-1 MCM-10",
        "the acceptor passes on private data, user and ids, and sends REP",
        ConnectingCases::accepted);
    cases.add(
        "MCM-10 MCM-11",
        "the acceptor sends REJ_USER with private data, and again to a repeated REQ",
        ConnectingCases::rejected);
    cases.add("MCM-9", "a wr_end of 0 is refused", trial -> badRings(trial, "wr_end", 0));
    cases.add("MCM-9", "a wr_end of 512 is refused", trial -> badRings(trial, "wr_end", 512));
    cases.add("MCM-9", "a wc_end of 6 is refused", trial -> badRings(trial, "wc_end", 6));
    cases.add(
        "MCM-9 MCM-11",
        "a REQ beyond the backlog is refused, and again once there is room",
        ConnectingCases::backlog);
    cases.add(
        "MCM-9",
        "an unanswered REQ is refused when its listener stops",
        ConnectingCases::listenerStops);
    cases.add(
        "MCM-8",
        "a REQ that is repeated in any state raises one request",
        ConnectingCases::repeatedRequest);
    cases.add("MCM-8", "an RTU before the REP is dropped", ConnectingCases::earlyConfirmation);
    cases.add(
        "MCM-8", "REP and DREP do not stand in for the RTU", ConnectingCases::notConfirmation);
    cases.add(
        "MCM-8",
        "a repeated RTU and an unasked DREP change nothing",
        ConnectingCases::repeatedConfirmation);
    cases.add(
        "MCM-11",
        "a REQ that is repeated after the end is refused with ABORTED",
        ConnectingCases::requestAfterEnd);
    cases.add(
        "MCM-14",
        "a withdrawal before the answer reaches the listener",
        ConnectingCases::withdrawnEarly);
    cases.add(
        "MCM-8 MCM-14",
        "a withdrawal that crosses the REP ends the acceptor's side",
        ConnectingCases::withdrawnLate);
    cases.add(
        "MCM-8 MCM-18",
        "a DREQ in place of a lost RTU ends the acceptor's side",
        ConnectingCases::endForConfirmation);
    cases.add("MCM-16", "a lost REP is sent again", ConnectingCases::lostReply);
    declareRequesters(cases);
  }

  private static void declareRequesters(Cases.Group cases) {
    AddressCases.declare(cases);
    cases.add(
        "MCM-1 MCM-12",
        "the requester sends REQ and RTU, and passes on private data",
        ConnectingCases::requested);
    cases.add(
        "MCM-12",
        "a repeated REP gets another RTU, and no second event",
        ConnectingCases::repeatedReply);
    cases.add(
        "MCM-12",
        "a REP that is repeated after the DREQ still gets an RTU",
        ConnectingCases::replyAfterEnd);
    cases.add("MCM-8", "RTU and DREP do not stand in for the REP", ConnectingCases::notReply);
    cases.add(
        "MCM-13",
        "a REP with a wr_end of 100 is refused",
        trial -> badReply(trial, "msg.p_proxy.wr_end", 100));
    cases.add(
        "MCM-13",
        "a REP with a wc_end of 0 is refused",
        trial -> badReply(trial, "msg.p_proxy.wc_end", 0));
    cases.add(
        "MCM-13",
        "a REP without its sender's number is refused",
        trial -> badReply(trial, "msg.saddr2.qpn", 0));
    cases.add(
        "MCM-14",
        "REJ_USER reaches the client with its private data, once",
        ConnectingCases::rejection);
    cases.add(
        "MCM-14",
        "REJ_CM reaches the client with each cause of a refusal",
        ConnectingCases::refusals);
    cases.add(
        "MCM-14",
        "REJ_CM without a cause counts as NO_LISTENER",
        trial -> refused(trial, new byte[0], Cause.NO_LISTENER));
    cases.add(
        "MCM-14",
        "REJ_CM with an unknown cause counts as ABORTED",
        trial -> refused(trial, Ends.ending(200, 0, false), Cause.ABORTED));
    cases.add(
        "MCM-7 MCM-15",
        "a requester that gives up withdraws, and refuses the late REP",
        ConnectingCases::givesUp);
    cases.add(
        "MCM-18",
        "a DREQ in place of a lost REP ends the requester's side",
        ConnectingCases::endForReply);
    cases.add("MCM-16", "a lost REQ is sent again", ConnectingCases::lostRequest);
  }

  private static void accepted(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    Message event =
        c.request(ASKED)
            .expect(McmMsg.P_SIZE, MixCm.MSG_AT, ASKED.length)
            .expect(McmMsg.P_DATA, MixCm.MSG_AT, ASKED)
            .expect(McmMsg.D_ID, MixCm.MSG_AT, Ends.USER)
            .expect(McmMsg.DPORT, MixCm.MSG_AT, c.ends.ourPort)
            .expect(McmMsg.SYS_GUID, MixCm.MSG_AT, c.ends.id);
    c.accept(event, ANSWERED);
    c.confirm().expectWorking();
  }

  private static void rejected(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    c.client.session.send(RawClient.answer(MixOp.CM_REJECT, c.request(), ANSWERED));
    Frame refusal = c.expect(CmOp.REJ_USER, ANSWERED);
    c.send(CmOp.REQ);
    c.link.next("REJ_USER").expect(refusal);
    c.client.session.expectNoEvent(MixOp.CM_REQ);
  }

  private static void badRings(Trial trial, String end, int value) throws IOException {
    Connection c = Connection.toListener(trial);
    c.link.send(c.ends.ours(CmOp.REQ).with("msg.p_proxy." + end, value));
    c.ends.expectRefusal(c.link, Cause.PROTOCOL_ERROR);
    c.client.session.expectNoEvent(MixOp.CM_REQ);
    c.link.expectOnlyService();
  }

  private static void backlog(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    Message first = c.request();
    Ends second = new Ends(c.peer, (int) first.get(McmMsg.SPORT, MixCm.MSG_AT));
    c.link.send(second.ours(CmOp.REQ));
    Frame refusal = second.expectRefusal(c.link, Cause.BACKLOG_FULL);
    c.accept(first);
    c.link.send(second.ours(CmOp.REQ));
    c.link.next("REJ_CM").expect(refusal);
    c.confirm().expectWorking();
  }

  private static void listenerStops(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    c.client.session.call(
        Message.of(MixOp.LISTEN_FREE, (int) c.request().get(McmMsg.SPORT, MixCm.MSG_AT)));
    c.ends.expectRefusal(c.link, Cause.NO_LISTENER);
  }

  private static void repeatedRequest(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    Frame request = c.ends.ours(CmOp.REQ);
    Message event = c.request();
    for (Runnable step : List.<Runnable>of(() -> c.accept(event), c::confirm, c::expectWorking)) {
      c.link.send(request);
      c.expectQuiet();
      c.client.session.expectNoEvent(MixOp.CM_REQ);
      step.run();
    }
  }

  private static void earlyConfirmation(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    Message event = c.request();
    c.send(CmOp.RTU);
    c.expectQuiet();
    c.accept(event);
    c.client.session.expectNoEvent(MixOp.CM_RTU);
    c.confirm().expectWorking();
  }

  private static void notConfirmation(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    c.accept(c.request());
    ignores(c, MixOp.CM_RTU, CmOp.REP, CmOp.DREP);
    c.confirm().expectWorking();
  }

  private static void repeatedConfirmation(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    ignores(c, MixOp.CM_RTU, CmOp.RTU, CmOp.DREP);
    c.expectWorking();
  }

  private static void notReply(Trial trial) throws IOException {
    Connection c = awaitingReply(trial);
    ignores(c, MixOp.CM_REP, CmOp.RTU, CmOp.DREP);
    c.reply().expectWorking();
  }

  private static void ignores(Connection c, MixOp event, CmOp... ops) {
    Stream.of(ops).forEach(c::send);
    c.expectQuiet();
    c.client.session.expectNoEvent(event);
    c.expectNoCompletion();
  }

  private static void requestAfterEnd(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    Frame request = c.ends.ours(CmOp.REQ);
    c.establish().end(Cause.CLOSED, 0, false);
    c.link.send(request);
    c.ends.expectRefusal(c.link, Cause.ABORTED);
    c.client.session.expectNoEvent(MixOp.CM_REQ);
  }

  private static void withdrawnEarly(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    Message event = c.request();
    c.send(CmOp.REJ_CM, Ends.ending(Cause.WITHDRAWN));
    c.client.session.event(MixOp.CM_REJECT).expect(MixCm.CM_ID, event.get(MixCm.CM_ID));
    c.pair.accept(event);
    c.pair.expectEnded(Cause.WITHDRAWN);
    c.link.expectOnlyService();
  }

  private static void withdrawnLate(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    Frame withdrawal = c.ends.ours(CmOp.REJ_CM, Ends.ending(Cause.WITHDRAWN));
    c.accept(c.request());
    c.link.send(withdrawal);
    c.pair.expectEnded(Cause.WITHDRAWN);
    c.pair.expectNoMore();
    c.link.expectOnlyService();
  }

  private static void endForConfirmation(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    c.accept(c.request());
    c.end(Cause.ABORTED, 0, false);
    c.pair.expectNoMore();
    c.client.session.expectNoEvent(MixOp.CM_RTU);
  }

  private static void lostReply(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    c.link.expectAgain(c.accept(c.request(), ANSWERED));
    c.confirm().expectWorking();
  }

  private static void requested(Trial trial) throws IOException {
    Connection c = Connection.fromClient(trial, ASKED);
    c.expect(CmOp.REQ, ASKED);
    Expect.that("the id", c.ends.id > 0, "1 to 2^63 - 1", c.ends.id);
    c.send(CmOp.REP, ANSWERED);
    c.expect(CmOp.RTU);
    c.pair
        .expectEstablished(MixOp.CM_REP)
        .expect(McmMsg.P_SIZE, MixCm.MSG_AT, ANSWERED.length)
        .expect(McmMsg.P_DATA, MixCm.MSG_AT, ANSWERED);
    c.expectWorking();
  }

  private static void repeatedReply(Trial trial) throws IOException {
    Connection c = Connection.fromClient(trial).establish();
    c.send(CmOp.REP);
    c.expect(CmOp.RTU);
    c.client.session.expectNoEvent(MixOp.CM_REP);
    c.expectNoCompletion();
    c.expectWorking();
  }

  private static void replyAfterEnd(Trial trial) throws IOException {
    Connection c = Connection.fromClient(trial).establish();
    c.pair.disconnect(0);
    c.expectEnd(Cause.ABORTED, 0, false);
    c.send(CmOp.REP);
    c.expect(CmOp.RTU);
    c.client.session.expectNoEvent(MixOp.CM_REP);
  }

  private static Connection awaitingReply(Trial trial) throws IOException {
    Connection c = Connection.fromClient(trial);
    c.expect(CmOp.REQ);
    return c;
  }

  private static void badReply(Trial trial, String field, int value) throws IOException {
    Connection c = awaitingReply(trial);
    c.link.send(c.ends.ours(CmOp.REP).with(field, value));
    c.ends.expectRefusal(c.link, Cause.PROTOCOL_ERROR);
    c.pair.expectEnded(Cause.PROTOCOL_ERROR);
    c.link.expectOnlyService();
  }

  private static void rejection(Trial trial) throws IOException {
    Connection c = awaitingReply(trial);
    c.send(CmOp.REJ_USER, ANSWERED);
    c.send(CmOp.REJ_USER, ANSWERED);
    c.pair
        .expectEnded(Cause.REJECTED)
        .expect(MixEnded.P_SIZE, ANSWERED.length)
        .expect(MixEnded.P_DATA, 0, ANSWERED);
    c.link.expectOnlyService();
    c.client.session.expectNoEvent(MixOp.ENDED);
  }

  private static void refusals(Trial trial) throws IOException {
    for (Cause cause :
        List.of(Cause.NO_LISTENER, Cause.BACKLOG_FULL, Cause.NO_RESOURCES, Cause.PROTOCOL_ERROR)) {
      refused(trial, Ends.ending(cause), cause);
    }
  }

  private static void refused(Trial trial, byte[] ending, Cause cause) throws IOException {
    Connection c = awaitingReply(trial);
    c.send(CmOp.REJ_CM, ending);
    c.pair.expectEnded(cause);
    c.link.expectOnlyService();
  }

  private static void givesUp(Trial trial) throws IOException {
    Connection c = awaitingReply(trial);
    c.pair.disconnect(0);
    c.ends.expectRefusal(c.link, Cause.WITHDRAWN).expect("msg.daddr2.qpn", 0);
    c.pair.expectEnded(Cause.ABORTED);
    c.send(CmOp.REP);
    c.ends.expectRefusal(c.link, Cause.WITHDRAWN).expect("msg.daddr2.qpn", c.ends.ourNumber);
  }

  private static void endForReply(Trial trial) throws IOException {
    Connection c = awaitingReply(trial);
    c.end(Cause.CLIENT_GONE, 0, false);
    c.pair.expectNoMore();
  }

  private static void lostRequest(Trial trial) throws IOException {
    Connection c = Connection.fromClient(trial);
    c.link.expectAgain(c.expect(CmOp.REQ));
    c.reply().expectWorking();
  }
}
