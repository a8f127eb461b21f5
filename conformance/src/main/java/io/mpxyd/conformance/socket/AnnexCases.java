package io.mpxyd.conformance.socket;

import static io.mpxyd.protocol.PortNumbers.DATAGRAM;
import static io.mpxyd.protocol.mix.MixStatus.EADDRINUSE;
import static io.mpxyd.protocol.mix.MixStatus.EINVAL;

import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.NumberedClient;
import io.mpxyd.conformance.raw.NumberedRawPair;
import io.mpxyd.conformance.raw.Pair;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.Session;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.McmAddr;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixAnnex;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPairState;
import java.util.HexFormat;

/** Numbered pairs that connect through ports. */
final class AnnexCases {
  private AnnexCases() {}

  static void declare(Cases.Group cases) {
    cases.add("MIX-122", "a bound port is taken, and refuses until it listens", AnnexCases::bound);
    cases.add(
        "MIX-128", "an attempt with an annex waits a moment for its listener", AnnexCases::eager);
    cases.add(
        "MIX-123", "an annex goes with a request, a rejection and a reply", AnnexCases::annexes);
    cases.add(
        "MIX-123 MIX-121",
        "a numbered pair and a plain one connect, with no annex",
        AnnexCases::plain);
    cases.add("MIX-121 MIX-120", "each side flushes at its own DISCONNECT", AnnexCases::disconnect);
    cases.add("MIX-126", "a pair that is connected takes nothing before RTR", AnnexCases::early);
    cases.add(
        "MIX-154 MCM-103", "retries run out while an acceptor is not in RTR", AnnexCases::late);
    cases.add(
        "MIX-126 MCM-40",
        "an acceptor that reaches RTR in time gets the request",
        AnnexCases::inTime);
    cases.add("MIX-125", "localhost with no daemon's port means this daemon", AnnexCases::host);
    cases.add("MIX-150", "datagram ports are a space of their own", AnnexCases::spaces);
    cases.add("MIX-151", "a datagram port answers, and connects nothing", AnnexCases::question);
  }

  private static void bound(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    int port = (int) far.client.session.call(Message.of(MixOp.PORT_BIND)).get(MixListen.SID);
    Message listen = Message.of(MixOp.LISTEN).with(MixListen.SID, port).with(MixListen.SP_CTX, 7);
    near.client.session.expectRefusal(listen, EADDRINUSE);
    near.startUnnamed().connect(port);
    near.expectEnded(Cause.NO_LISTENER);
    far.client.session.call(listen);
    far.client.session.expectRefusal(listen, EADDRINUSE);
    near.connect(port);
    far.client.session.event(MixOp.CM_REQ).expect(MixCm.SP_CTX, 7);
    far.client.session.call(Message.of(MixOp.LISTEN_FREE, port));
  }

  private static void eager(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair().startUnnamed();
    Session session = near.client.session;
    int port = (int) session.call(Message.of(MixOp.PORT_BIND)).get(MixListen.SID);
    session.send(Message.of(MixOp.CM_ANNEX));
    long start = System.nanoTime();
    near.connect(port);
    near.expectEnded(Cause.NO_LISTENER);
    long waitedMs = (System.nanoTime() - start) / 1_000_000;
    Expect.that("the wait for a listener", waitedMs >= 400, "about 500 ms", waitedMs);

    session.send(Message.of(MixOp.CM_ANNEX));
    near.connect(port);
    session.call(Message.of(MixOp.LISTEN).with(MixListen.SID, port));

    session.event(MixOp.CM_REQ);
    session.call(Message.of(MixOp.LISTEN_FREE, port));
  }

  private static void spaces(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    RawClient far = NumberedClient.open(trial).raw;
    int port = far.listen(1);
    near.client.session.call(ask(near, port));
    near.expectEnded(Cause.NO_LISTENER);
    Message listen =
        Message.of(MixOp.LISTEN, DATAGRAM).with(MixListen.SID, port).with(MixListen.SP_CTX, 7);
    far.session.call(listen).expect(MixListen.SID, port);
    near.client.session.expectRefusal(listen, EADDRINUSE);
    far.session.call(Message.of(MixOp.LISTEN_FREE, port));
    near.connect(port);
    near.expectEnded(Cause.NO_LISTENER);
    near.client.session.call(ask(near, port));
    far.session
        .event(MixOp.CM_REQ)
        .expect(MixCm.SP_CTX, 7)
        .expect(McmMsg.SPORT, MixCm.MSG_AT, port);
    far.session.call(Message.of(MixOp.LISTEN_FREE, DATAGRAM + port));
    near.expectEnded(Cause.NO_LISTENER);
    near.client.session.call(listen);
  }

  private static void question(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    int port = (int) far.client.session.call(Message.of(MixOp.LISTEN, DATAGRAM)).get(MixListen.SID);
    near.client.session.expectRefusal(ask(near.client.pair(), port), EINVAL);
    near.client.session.call(ask(near, port));
    Message request = far.client.session.event(MixOp.CM_REQ);
    far.client.session.expectRefusal(far.acceptRequest(request), EINVAL);
    far.client.session.send(annex(1));
    far.client.session.send(RawClient.answer(MixOp.CM_REJECT, request));
    expectAnnex(near, 1);
    near.expectEnded(Cause.REJECTED);
  }

  private static Message ask(Pair pair, int port) {
    return pair.connectRequest(port, new byte[0]).with(MixHdr.REQ_ID, DATAGRAM);
  }

  private static void annexes(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    int port = far.client.listen(1);
    near.client.session.send(annex(1));
    near.startUnnamed().connect(port);
    expectAnnex(far, 1);
    far.client.session.send(annex(2));
    far.client.session.send(
        RawClient.answer(MixOp.CM_REJECT, far.client.session.event(MixOp.CM_REQ)));
    expectAnnex(near, 2);
    near.expectEnded(Cause.REJECTED);
    near.connect(port);
    Message request = far.client.session.event(MixOp.CM_REQ);
    far.client.session.expectNoEvent(MixOp.CM_ANNEX);
    far.startUnnamed().client.session.send(annex(3));
    far.accept(request);
    expectAnnex(near, 3);
    near.expectEstablished(MixOp.CM_REP);
    near.expectDeliveryTo(far);
  }

  private static void plain(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair().startUnnamed();
    near.client.session.send(annex(1));
    Duet<Pair> duet = Duet.join(near, RawClient.open(trial).pair());
    duet.far().client.session.expectNoEvent(MixOp.CM_ANNEX);
    duet.expectDelivery(Work.send(near.owner.keyed(100).fill(1)));
    near.disconnect(60_000);
    duet.expectEnded(Cause.CLOSED);
    near.expectState(MixPairState.ERR);
  }

  private static void disconnect(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    RawClient.join(near.startUnnamed(), far.startUnnamed());
    Posted ours = near.post(Work.receive());
    Posted taken = far.post(Work.receive());
    Posted theirs = far.post(Work.receive());
    Posted send = near.post(Work.send());
    near.disconnect(60_000);
    near.expectSuccess(send);
    near.expectFailure(ours, WcStatus.FLUSHED);
    far.expectEnded(Cause.CLOSED);
    far.expectReceipt(taken, send.work());
    far.expectNoMore();
    far.disconnect(60_000);
    far.expectFailure(theirs, WcStatus.FLUSHED);
  }

  private static void host(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    near.client.session.call(
        near.connectRequest(far.client.listen(1), new byte[0])
            .with(
                MixConnect.DAEMON_IP,
                0,
                HexFormat.of().parseHex("00000000000000000000000000000001")));
    far.client.session.event(MixOp.CM_REQ).expect(McmAddr.LID, MixCm.MSG_AT + McmMsg.DADDR1_AT, 0);
  }

  private static void early(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    RawClient.join(near, far.startUnnamed());
    Span target = near.owner.keyed(8);
    Span data = far.client.allocate(8).fill(1);
    Posted write = far.post(Work.write(NumberedClient.handleOf(target), data));
    far.expectNoMore();
    near.modify(near.toInit());
    far.expectNoMore();
    target.expectUntouched("the target");
    near.modify(near.toRtr(0));
    far.expectSuccess(write);
    target.expect("the target", data.bytes());
  }

  private static void late(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    near.modify(near.toInit()).modify(near.toRtr(0));
    near.modify(near.toRts().with(MixPairState.TIMEOUT, 10).with(MixPairState.RETRY_CNT, 3));
    RawClient.join(near, far.modify(far.toInit()));
    far.post(Work.receive());
    near.expectFailure(near.post(Work.send()), WcStatus.RETRY_EXCEEDED);
    near.expectState(MixPairState.ERR);
    far.expectNoMore();
  }

  private static void inTime(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    near.modify(near.toInit()).modify(near.toRtr(0));
    near.modify(near.toRts().with(MixPairState.TIMEOUT, 25).with(MixPairState.RNR_RETRY, 0));
    RawClient.join(near, far.modify(far.toInit()));
    Posted receive = far.post(Work.receive());
    Posted send = near.post(Work.send());
    near.expectNoMore();
    far.modify(far.toRtr(0));
    near.expectSuccess(send);
    far.expectReceipt(receive, send.work());
  }

  private static Message annex(int seed) {
    return Message.of(MixOp.CM_ANNEX)
        .with(MixAnnex.ANNEX, 0, Span.pattern(seed, Limits.ANNEX_BYTES));
  }

  private static void expectAnnex(Pair pair, int seed) {
    Message next = pair.client.session.nextEvent();
    Expect.that("the next event", next.is(MixOp.CM_ANNEX), "CM_ANNEX", next);
    pair.client
        .session
        .event(MixOp.CM_ANNEX)
        .expect(MixAnnex.ANNEX, 0, Span.pattern(seed, Limits.ANNEX_BYTES));
  }
}
