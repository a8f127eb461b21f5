package io.mpxyd.conformance.socket;

import static io.mpxyd.conformance.raw.NumberedClient.handleOf;
import static io.mpxyd.protocol.mix.MixPairState.ERR;
import static io.mpxyd.protocol.mix.MixPairState.INIT;
import static io.mpxyd.protocol.mix.MixPairState.RESET;
import static io.mpxyd.protocol.mix.MixPairState.RTS;
import static io.mpxyd.protocol.mix.MixPairState.SQD;
import static io.mpxyd.protocol.mix.MixStatus.EINVAL;
import static io.mpxyd.protocol.mix.PairAttribute.ACCESS_FLAGS;
import static io.mpxyd.protocol.mix.PairAttribute.EN_SQD_ASYNC_NOTIFY;
import static io.mpxyd.protocol.mix.PairAttribute.PORT;

import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.raw.ClientRing;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.NumberedClient;
import io.mpxyd.conformance.raw.NumberedRawPair;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixAsync;
import io.mpxyd.protocol.mix.MixKeyed;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPairState;
import io.mpxyd.protocol.mix.MixSrq;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The states of a numbered pair, its failures and its events. */
final class StateCases {
  private StateCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "MIX-106", "a new pair is in RESET, and has a number of its own", StateCases::numbers);
    cases.add("MIX-110", "a wrong step or mask changes nothing", StateCases::steps);
    cases.add("MIX-111", "ERR flushes what is posted, then and later", StateCases::flushes);
    cases.add("MIX-111 MIX-124", "a refused request puts both pairs in ERR", StateCases::refused);
    cases.add(
        "MIX-112", "RESET drops what is posted, and the pair connects again", StateCases::reset);
    cases.add(
        "MIX-113 MIX-124",
        "SQD finishes the earlier sends, and keeps the later",
        StateCases::drained);
    cases.add("MIX-114 MIX-124", "a pair's access flags bind its peer", StateCases::access);
    cases.add("MIX-119", "a send gives up on a receive after its retries", StateCases::noReceive);
    cases.add(
        "MIX-120",
        "a pair whose peer has gone keeps its receives until it sends",
        StateCases::orphan);
    cases.add("MIX-120", "a send that waits fails when the peer goes", StateCases::waiting);
    cases.add("MIX-155", "a send to a peer that has gone takes time to fail", StateCases::grace);
    cases.add(
        "MIX-105 MIX-124",
        "a shared queue tells of its limit, and its pair of its last receive",
        StateCases::shared);
  }

  private static void numbers(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    near.expectState(RESET);
    near.modify(near.toInit()).post(Work.receive());
    near.client.session.call(Message.of(MixOp.QP_FREE, near.id));
    near.expectNoMore();
    List<Integer> numbers = List.of(near.number, far.number, near.owner.pair().number);
    Expect.that(
        "the numbers",
        numbers.stream().filter(each -> each >= 2 && each < 0xffffff).distinct().count() == 3,
        "three of 24 bits",
        numbers);
  }

  private static void steps(Trial trial) {
    NumberedRawPair pair = NumberedClient.open(trial).pair();
    for (Message bad :
        List.of(
            pair.toRtr(0),
            pair.toRts(),
            pair.step(INIT, PORT),
            pair.step(5, 0),
            pair.step(7, 0),
            pair.step(ERR, PORT))) {
      pair.client.session.expectRefusal(bad, EINVAL);
    }
    pair.expectState(RESET);
    pair.modify(pair.toInit());
    pair.client.session.expectRefusal(pair.toRtr(0).with(MixPairState.MIN_RNR_TIMER, 32), EINVAL);
    pair.expectState(INIT);
    pair.modify(pair.step(ERR, 0));
    pair.client.session.expectRefusal(pair.toInit(), EINVAL);
  }

  private static void flushes(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    Work send = Work.send(duet.data(8)).unsignalled();
    List<Posted> early = List.of(near.post(Work.receive()), near.post(send), near.post(send));
    near.modify(near.step(ERR, 0));
    early.forEach(each -> near.expectFailure(each, WcStatus.FLUSHED));
    for (int i = 0; i < 2 * RawClient.DEPTH; i++) {
      near.expectFailure(near.post(i % 2 == 0 ? send : Work.receive()), WcStatus.FLUSHED);
    }
    far.expectEnded(Cause.ABORTED);
  }

  private static void refused(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    Posted receive = far.post(Work.receive());
    Span closed = far.owner.keyed(8, MixKeyed.LOCAL_WRITE);
    near.expectFailure(
        near.post(Work.write(handleOf(closed), duet.data(8))), WcStatus.REMOTE_ACCESS);
    far.owner.expectEvent(far.id, MixAsync.QP_ACCESS_ERR);
    far.expectFailure(receive, WcStatus.FLUSHED);
    near.expectState(ERR);
    far.expectState(ERR);
    near.client.session.expectNoEvent(MixOp.ASYNC_EVENT);
  }

  private static void reset(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    for (int round = 0; round < 3; round++) {
      Posted receive = near.post(Work.receive(near.owner.keyed(8)));
      Posted send = near.post(Work.send(duet.data(8)));
      near.reset();
      Expect.equal(
          "released of the receives", receive.position() + 1, near.receives.ring().ring.released());
      Expect.equal("released of the sends", send.position() + 1, near.sends.ring().ring.released());
      near.expectNoMore();
      near.start(far);
      far.expectEnded(Cause.ABORTED);
      far.reset();
      far.start(near).expectDeliveryTo(near);
      near.expectDeliveryTo(far);
    }
  }

  private static void drained(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    Posted earlier = near.post(Work.send(duet.data(8)));
    near.modify(near.step(SQD, EN_SQD_ASYNC_NOTIFY));
    Span target = far.owner.keyed(8);
    Posted later = near.post(Work.write(handleOf(target), duet.data(8)));
    near.client.session.expectNoEvent(MixOp.ASYNC_EVENT);
    Posted receive = far.post(Work.receive(duet.room(8)));
    near.owner.expectEvent(near.id, MixAsync.SQ_DRAINED);
    far.expectReceipt(receive, earlier.work());
    near.expectSuccess(earlier);
    far.expectDeliveryTo(near);
    near.expectNoMore();
    target.expectUntouched("the target");
    near.modify(near.step(RTS, 0)).expectSuccess(later);
  }

  private static void access(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    far.modify(far.step(RTS, ACCESS_FLAGS).with(MixPairState.ACCESS, MixKeyed.REMOTE_READ));
    Span target = far.owner.keyed(8);
    near.expectSuccess(near.post(Work.read(handleOf(target), duet.data(8))));
    near.expectFailure(
        near.post(Work.write(handleOf(target), duet.data(8))), WcStatus.REMOTE_INVALID_REQUEST);
    far.owner.expectEvent(far.id, MixAsync.QP_REQ_ERR);
    target.expectUntouched("the target");
  }

  private static void noReceive(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    near.name(far).modify(near.toRts().with(MixPairState.RNR_RETRY, 2));
    far.start(near);
    Posted first = near.post(Work.send());
    Posted second = near.post(Work.send());
    near.expectFailure(first, WcStatus.RNR_RETRY_EXCEEDED);
    near.expectFailure(second, WcStatus.FLUSHED);
    near.expectState(ERR);
    far.expectEnded(Cause.ABORTED);
    far.expectState(RTS);
  }

  private static void orphan(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    Posted receive = near.post(Work.receive(near.owner.keyed(8)));
    far.client.session.close();
    near.expectEnded(Cause.CLIENT_GONE);
    near.expectNoMore();
    near.expectState(RTS);
    near.expectFailure(near.post(Work.send().unsignalled()), WcStatus.RETRY_EXCEEDED);
    near.expectFailure(receive, WcStatus.FLUSHED);
    near.expectState(ERR);
  }

  private static void waiting(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    Posted first = near.post(Work.send(duet.data(8)));
    Posted second = near.post(Work.send(duet.data(8)));
    far.client.session.call(Message.of(MixOp.QP_FREE, far.id));
    near.expectFailure(first, WcStatus.RETRY_EXCEEDED);
    near.expectFailure(second, WcStatus.FLUSHED);
  }

  private static void grace(Trial trial) {
    for (boolean postedFirst : List.of(true, false)) {
      Duet<NumberedRawPair> duet = Duet.numbered(trial);
      NumberedRawPair near = duet.near();
      Work work = Work.send(duet.data(8));
      List<Posted> sends = new ArrayList<>(postedFirst ? List.of(near.post(work)) : List.of());
      long start = System.nanoTime();
      duet.far().client.session.call(Message.of(MixOp.QP_FREE, duet.far().id));
      near.expectEnded(Cause.ABORTED);
      sends.add(near.post(work));
      near.expectFailure(sends.get(0), WcStatus.RETRY_EXCEEDED);
      long ms = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
      Expect.that("the time until it fails", ms >= 450, "500 ms", ms);
    }
  }

  private static void shared(Trial trial) {
    NumberedClient client = NumberedClient.open(trial);
    ClientRing ring = client.raw.ring(8, WorkSlot.RECEIVE_BYTES);
    int id = client.raw.share(ring);
    client.session.call(
        Message.of(MixOp.SRQ_MODIFY)
            .with(MixSrq.SRQ_ID, id)
            .with(MixSrq.ZONE, client.raw.zone)
            .with(MixSrq.LIMIT, 3));
    NumberedRawPair far = client.pair(ring, id);
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair.join(near, far);
    Span room = client.keyed(8);
    List<Posted> receives = Stream.generate(() -> ring.post(Work.receive(room))).limit(4).toList();
    Work send = Work.send(near.client.allocate(8));
    for (int i = 0; i < 3; i++) {
      near.expectSuccess(near.post(send));
      far.expectReceipt(receives.get(i), send);
      if (i == 1) {
        client.expectEvent(id, MixAsync.SRQ_LIMIT_REACHED);
      }
      client.session.expectNoEvent(MixOp.ASYNC_EVENT);
    }
    far.modify(far.step(ERR, 0));
    client.expectEvent(far.id, MixAsync.QP_LAST_WQE_REACHED);
    far.expectNoMore();
  }
}
