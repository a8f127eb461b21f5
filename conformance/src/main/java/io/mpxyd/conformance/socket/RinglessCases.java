package io.mpxyd.conformance.socket;

import static io.mpxyd.protocol.mix.MixStatus.EINVAL;

import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Pair;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.SocketPair;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.MixWr;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixSr;
import io.mpxyd.protocol.mix.MixStatus;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Work and completions on the socket. The far side has rings, and so shows what really came. */
final class RinglessCases {
  private static final int DEPTH = 4;

  private RinglessCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "MIX-56",
        "a session with rings may not make such queues",
        trial ->
            RawClient.open(trial)
                .session
                .expectRefusal(Message.of(MixOp.CQ_CREATE), MixStatus.EPERM));
    cases.add("MIX-56", "depths are checked, and queues are freed in order", RinglessCases::queues);
    cases.add(
        "MIX-57 MIX-61",
        "SENDs in each direction",
        trial -> bothWays(trial, duet -> OperationCases.send(duet, 5000)));
    cases.add(
        "MIX-57 MIX-61",
        "WRITEs in each direction",
        trial -> bothWays(trial, duet -> OperationCases.write(duet, 5000)));
    cases.add(
        "MIX-57 MIX-61",
        "READs in each direction",
        trial -> bothWays(trial, duet -> OperationCases.read(duet, 5000)));
    cases.add("MIX-57", "four SGEs, through several wraps of the depth", RinglessCases::wraps);
    cases.add("MIX-58", "an inline SEND", RinglessCases::inline);
    cases.add(
        "MIX-59",
        "an atomic ends the session",
        trial -> ends(trial, send -> send.with(MixWr.OPCODE, MixSr.WR_AT, Opcode.FETCH_AND_ADD)));
    cases.add(
        "MIX-59",
        "five SGEs end the session",
        trial -> ends(trial, send -> send.with(MixWr.NUM_SGE, MixSr.WR_AT, 5)));
    cases.add(
        "MIX-59",
        "an inline length that is not what follows ends the session",
        trial -> ends(trial, send -> SocketPair.inline(send, new byte[8]).with(MixSr.LEN, 9)));
    cases.add(
        "MIX-59",
        "an inline SEND of 257 bytes ends the session",
        trial -> ends(trial, send -> SocketPair.inline(send, new byte[257])));
    cases.add(
        "MIX-59",
        "an inline READ ends the session",
        trial ->
            ends(
                trial,
                send ->
                    SocketPair.inline(send, new byte[8])
                        .with(MixWr.OPCODE, MixSr.WR_AT, Opcode.READ)));
    cases.add(
        "MIX-60", "more receives than there is room for end the session", RinglessCases::tooMany);
    cases.add(
        "MIX-62",
        "completions come before ENDED, and later requests are flushed",
        RinglessCases::flushed);
  }

  private static Duet<Pair> open(Trial trial) {
    return Duet.join(SocketPair.open(trial, DEPTH), RawClient.open(trial).pair());
  }

  private static void bothWays(Trial trial, Consumer<Duet<Pair>> check) {
    Duet<Pair> duet = open(trial);
    check.accept(duet);
    check.accept(new Duet<>(duet.far(), duet.near()));
  }

  private static void queues(Trial trial) {
    SocketPair pair = SocketPair.open(trial, DEPTH);
    RawClient client = pair.client;
    for (int depth : new int[] {0, 65_537}) {
      client.session.expectRefusal(
          SocketPair.request(client, pair.sendQueue, pair.sendQueue, depth), EINVAL);
    }
    client.session.expectRefusal(
        Message.of(MixOp.CQ_FREE, pair.receiveQueue), MixStatus.EADDRINUSE);
    client.session.call(Message.of(MixOp.QP_FREE, pair.id));
    client.session.call(Message.of(MixOp.CQ_FREE, pair.receiveQueue));
  }

  private static void wraps(Trial trial) {
    Duet<Pair> duet = open(trial);
    for (int i = 0; i < 5 * DEPTH; i++) {
      duet.expectDelivery(Work.send(duet.data(i), duet.data(0), duet.data(30), duet.data(7)));
    }
  }

  private static void inline(Trial trial) {
    Duet<Pair> duet = open(trial);
    SocketPair near = (SocketPair) duet.near();
    Span data = duet.data(256);
    Span room = duet.room(256);
    Posted receive = duet.far().post(Work.receive(room));
    Posted send = near.prepare(Work.send(data));
    near.client.session.send(SocketPair.inline(near.describe(send), data.bytes()));
    near.expectSuccess(send);
    duet.far().expectReceipt(receive, send.work());
    room.expect("the receive", data.bytes());
  }

  private static void ends(Trial trial, UnaryOperator<Message> spoil) {
    SocketPair near = (SocketPair) open(trial).near();
    near.client.session.send(spoil.apply(near.describe(near.prepare(Work.send()))));
    near.client.session.expectEnd(EINVAL);
  }

  private static void tooMany(Trial trial) {
    SocketPair pair = SocketPair.open(trial, DEPTH);
    IntStream.range(0, 100 * DEPTH).forEach(i -> pair.post(Work.receive()));
    pair.client.session.expectEnd(EINVAL);
  }

  private static void flushed(Trial trial) {
    Duet<Pair> duet = open(trial);
    Pair near = duet.near();
    Posted early = near.post(Work.receive());
    near.client.session.roundTrip();
    duet.far().disconnect(0);
    Message first = near.client.session.nextEvent();
    Expect.that("the first event", first.is(MixOp.DTO_EVENT), "DTO_EVENT", first);
    duet.expectEnded(Cause.ABORTED);
    near.expectFailure(early, WcStatus.FLUSHED);
    near.expectFailure(near.post(Work.send().unsignalled()), WcStatus.FLUSHED);
    near.expectNoMore();
  }
}
