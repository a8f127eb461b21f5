package io.mpxyd.conformance.socket;

import static io.mpxyd.conformance.raw.NumberedClient.handleOf;
import static io.mpxyd.protocol.mix.MixStatus.EINVAL;
import static io.mpxyd.protocol.mix.MixStatus.ENETUNREACH;
import static io.mpxyd.protocol.mix.MixStatus.EPERM;

import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.NumberedClient;
import io.mpxyd.conformance.raw.NumberedRawPair;
import io.mpxyd.conformance.raw.Pair;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.Session;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.McmNumbers;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPairState;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/** Connecting by number, within one daemon. */
final class NumberCases {
  private NumberCases() {}

  static void declare(Cases.Group cases) {
    cases.add("MIX-101 MIX-102", "the daemon's own LID leads to it", NumberCases::byLid);
    cases.add(
        "MIX-102 MIX-115",
        "an address that leads nowhere is refused, and changes nothing",
        NumberCases::nowhere);
    cases.add(
        "MIX-116 MIX-118",
        "an early send waits until its peer has named its pair",
        NumberCases::early);
    cases.add("MIX-116", "pairs that name each other at once connect", NumberCases::atOnce);
    cases.add("MIX-116", "a pair connects to itself", NumberCases::itself);
    cases.add(
        "MIX-116 MIX-118",
        "a pair that has not been named gets nothing through, and gives up",
        NumberCases::stranger);
    cases.add("MCM-100", "a CONNECT to port 0 cannot pose as a pair", NumberCases::posing);
  }

  private static void byLid(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    Expect.that(
        "the LID", near.owner.lid >= 1 && near.owner.lid <= 0xbfff, "1 to 0xbfff", near.owner.lid);
    near.modify(near.toInit())
        .modify(near.toRtr(far.number).with(MixPairState.DEST_LID, far.owner.lid))
        .modify(near.toRts());
    far.start(near).expectDeliveryTo(near);
  }

  private static void nowhere(Trial trial) {
    NumberedRawPair pair = NumberedClient.open(trial).pair();
    Session session = pair.modify(pair.toInit()).client.session;
    session.expectRefusal(pair.toRtr(2).with(MixPairState.DEST_LID, 0xc001), EINVAL);
    // No packet goes to this address, which is for multicast.
    session.expectRefusal(
        pair.toRtr(2)
            .with(
                MixPairState.DEST_GID,
                0,
                HexFormat.of().parseHex("ff010000000000000000000000000001")),
        EPERM);
    session.expectRefusal(
        pair.toRtr(2)
            .with(
                MixPairState.DEST_GID,
                0,
                HexFormat.of().parseHex("fe80000000000000026c000000000000")),
        ENETUNREACH);
    pair.expectState(MixPairState.INIT);
  }

  private static void early(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    Span room = far.owner.keyed(8);
    Posted receive = far.modify(far.toInit()).post(Work.receive(room));
    Span data = near.owner.keyed(8).fill(1);
    Posted send = near.start(far).post(Work.send(data));
    near.expectNoMore();
    far.expectNoMore();
    far.name(near).expectReceipt(receive, send.work());
    near.expectSuccess(send);
    room.expect("the receive", data.bytes());
    near.client.session.expectNoEvent(MixOp.CM_REP);
  }

  private static void atOnce(Trial trial) {
    NumberedClient client = NumberedClient.open(trial);
    for (int round = 0; round < 8; round++) {
      NumberedRawPair one = client.pair();
      NumberedRawPair other = client.pair();
      one.modify(one.toInit());
      other.modify(other.toInit());
      byte[] first = one.toRtr(other.number).with(MixPairState.DEST_GID, 0, client.gid).framed();
      byte[] second = other.toRtr(one.number).with(MixPairState.DEST_GID, 0, client.gid).framed();
      client.session.write(
          ByteBuffer.allocate(2 * first.length).put(first).put(second).array(),
          UnixTransfer.NO_DESCRIPTOR);
      client.session.response(MixOp.PAIR_MODIFY);
      client.session.response(MixOp.PAIR_MODIFY);
      one.modify(one.toRts()).expectDeliveryTo(other);
    }
  }

  private static void itself(Trial trial) {
    NumberedRawPair pair = NumberedClient.open(trial).pair();
    pair.start(pair).expectDeliveryTo(pair);
    Span source = pair.owner.keyed(64).fill(1);
    Span room = pair.owner.keyed(64);
    pair.expectSuccess(pair.post(Work.read(handleOf(source), room)));
    room.expect("what was read", source.bytes());
    pair.reset();
    pair.start(pair).expectDeliveryTo(pair);
  }

  private static void stranger(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    NumberedRawPair stranger = near.owner.pair();
    Span target = far.owner.keyed(8);
    far.start(near);
    stranger
        .name(far)
        .modify(stranger.toRts().with(MixPairState.TIMEOUT, 10).with(MixPairState.RETRY_CNT, 3));
    stranger.expectFailure(
        stranger.post(Work.write(handleOf(target), near.owner.keyed(8).fill(1))),
        WcStatus.RETRY_EXCEEDED);
    stranger.expectEnded(Cause.TIMED_OUT);
    target.expectUntouched("the target");
    near.start(far).expectDeliveryTo(far);
  }

  private static void posing(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    far.start(near);
    ByteBuffer numbers = McmNumbers.LAYOUT.allocate();
    McmNumbers.SOURCE.put(numbers, near.number);
    McmNumbers.TARGET.put(numbers, far.number);
    Pair poser = near.client.pair();
    poser.connect(0, new Message(numbers).toArray());
    poser.expectEnded(Cause.NO_LISTENER);
  }
}
