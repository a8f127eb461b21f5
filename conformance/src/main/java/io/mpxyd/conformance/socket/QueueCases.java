package io.mpxyd.conformance.socket;

import static io.mpxyd.protocol.mix.MixStatus.EADDRINUSE;
import static io.mpxyd.protocol.mix.MixStatus.EINVAL;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.raw.ClientRing;
import io.mpxyd.conformance.raw.Completions;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.RingPair;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRing;
import io.mpxyd.protocol.mix.MixStatus;
import java.util.List;

/** Making and freeing the doorbell and the queues. */
final class QueueCases {
  private QueueCases() {}

  static void declare(Cases.Group cases) {
    for (int slots : new int[] {0, 3, 1 << 21}) {
      cases.add(
          "CH-10",
          "a ring of " + slots + " slots is refused",
          trial -> badRing(trial, MixRing.SLOTS, slots));
    }
    cases.add(
        "CH-10", "a misaligned ring is refused", trial -> badRing(trial, MixRing.OFFSET, 40_008));
    cases.add(
        "CH-10",
        "a ring outside its region is refused",
        trial -> badRing(trial, MixRing.OFFSET, -64));
    cases.add("MIX-19", "a doorbell needs the capability", QueueCases::noCapability);
    cases.add(
        "MIX-19",
        "a misplaced ready map, and a second doorbell, are refused",
        QueueCases::doorbells);
    cases.add(
        "MIX-20",
        "a ring before the doorbell is refused",
        trial -> {
          RawClient client = RawClient.open(trial, Mix.CAN_USE_RINGS);
          client.session.expectRefusal(create(client), EINVAL);
        });
    cases.add(
        "MIX-20",
        "a ready bit over 262143 is refused",
        trial -> badRing(trial, MixRing.READY_BIT, 262_144));
    cases.add("MIX-20 MIX-21", "a bit is in use until its queue is freed", QueueCases::bitInUse);
    cases.add("MIX-21", "queues are in use until their pair is freed", QueueCases::queuesInUse);
    cases.add("MIX-22", "freeing a connected pair aborts it first", QueueCases::freeConnected);
  }

  private static Message create(RawClient client) {
    return client
        .ring(4, CompletionSlot.BYTES)
        .describe(Message.of(MixOp.RING_CQ_CREATE), MixQueue.RING_AT);
  }

  private static void badRing(Trial trial, Field.Unsigned field, long value) {
    RawClient client = RawClient.open(trial);
    client.session.expectRefusal(create(client).with(field, MixQueue.RING_AT, value), EINVAL);
  }

  private static void noCapability(Trial trial) {
    RawClient client = RawClient.open(trial, 0);
    client.session.expectRefusal(
        RawClient.doorbellRequest(client.allocate(ReadyMap.BYTES)), MixStatus.EPERM);
  }

  private static void doorbells(Trial trial) {
    RawClient client = RawClient.open(trial, Mix.CAN_USE_RINGS);
    Span map = client.mapRegion(ReadyMap.BYTES + 32);
    client.session.expectRefusal(RawClient.doorbellRequest(map.part(8, 0)), EINVAL);
    client.session.expectRefusal(RawClient.doorbellRequest(map.part(64, 0)), EINVAL);
    client.openDoorbell(map);
    client.session.expectRefusal(RawClient.doorbellRequest(map), EADDRINUSE);
  }

  private static void bitInUse(Trial trial) {
    RawClient client = RawClient.open(trial);
    Completions first = client.completions(4);
    Message second = create(client).with(MixRing.READY_BIT, MixQueue.RING_AT, first.ring.bit);
    client.session.expectRefusal(second, EADDRINUSE);
    client.session.call(Message.of(MixOp.CQ_FREE, first.id));
    client.session.call(second);
  }

  private static void queuesInUse(Trial trial) {
    RawClient client = RawClient.open(trial);
    ClientRing receives = client.ring(4, WorkSlot.RECEIVE_BYTES);
    int shared = client.share(receives);
    RingPair pair =
        client.pair(client.ring(4, WorkSlot.SEND_BYTES), receives, shared, client.completions(4));
    List<Message> frees =
        List.of(Message.of(MixOp.SRQ_FREE, shared), Message.of(MixOp.CQ_FREE, pair.completions.id));
    frees.forEach(free -> client.session.expectRefusal(free, EADDRINUSE));
    client.session.call(Message.of(MixOp.QP_FREE, pair.id));
    frees.forEach(client.session::call);
  }

  private static void freeConnected(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    duet.near().client.session.call(Message.of(MixOp.QP_FREE, duet.near().id));
    duet.expectEnded(Cause.ABORTED);
  }
}
