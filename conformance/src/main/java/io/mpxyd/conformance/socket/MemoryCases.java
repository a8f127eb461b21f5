package io.mpxyd.conformance.socket;

import static io.mpxyd.channel.Libc.C;
import static io.mpxyd.protocol.mix.MixStatus.EADDRINUSE;
import static io.mpxyd.protocol.mix.MixStatus.EINVAL;

import io.mpxyd.channel.Errno;
import io.mpxyd.channel.EventFd;
import io.mpxyd.channel.Memory;
import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.RingPair;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixGrant;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPz;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.mix.MixRing;
import io.mpxyd.protocol.mix.MixStatus;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/** Zones, regions and grants. */
final class MemoryCases {
  private static final int PAGE = 4096;
  private static final Memory ZEROS = Memory.allocate(PAGE);
  private static final int ALLOW_SEALING = 3;
  private static final int ADD_SEALS = 1033;
  private static final int GET_SEALS = 1034;
  private static final int DUPLICATE = 1030;
  private static final int SHRINK_AND_GROW = 6;
  private static final int FUTURE_WRITE_AND_SEAL = 17;

  private MemoryCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "CH-8",
        "a descriptor that is no memfd is refused",
        trial -> refused(trial, EventFd.create(), PAGE));
    cases.add(
        "CH-8", "a memfd without seals is refused", trial -> refused(trial, memfd(0, true), PAGE));
    cases.add(
        "CH-8",
        "a memfd with a hole is refused",
        trial -> refused(trial, memfd(SHRINK_AND_GROW, false), PAGE));
    cases.add(
        "CH-8 MIX-15",
        "a memfd of another size is refused",
        trial -> refused(trial, memfd(SHRINK_AND_GROW, true), 2 * PAGE));
    cases.add("CH-9", "a ready region has the daemon's seals", MemoryCases::sealed);
    cases.add("MIX-5", "unknown ids are refused", MemoryCases::unknownIds);
    cases.add("MIX-5", "another session's key is refused", MemoryCases::othersKey);
    cases.add(
        "MIX-14",
        "a zone cannot be freed while it has a grant, or a pair that has not ended",
        MemoryCases::zoneInUse);
    cases.add("MIX-15", "a region's id is not used again", MemoryCases::freshIds);
    cases.add("MIX-16", "a region that holds a ring cannot be freed", MemoryCases::regionInUse);
    cases.add("MIX-16", "freeing a region closes its grants", MemoryCases::freedRegion);
    cases.add("MIX-17", "keys differ, and none is 0", MemoryCases::keys);
    cases.add(
        "MIX-17",
        "a grant outside its region, or with an unknown right, is refused",
        MemoryCases::badGrants);
    cases.add("MIX-18", "a closed grant cannot be used, or closed again", MemoryCases::closedGrant);
  }

  /** Of one page. */
  private static int memfd(int seals, boolean written) throws IOException {
    int descriptor = Errno.check(C.memfd_create("conformance", ALLOW_SEALING), "memfd_create");
    C.ftruncate(descriptor, PAGE);
    if (written) {
      C.write(descriptor, ZEROS.address(), PAGE);
    }
    C.fcntl(descriptor, ADD_SEALS, seals);
    return descriptor;
  }

  private static void refused(Trial trial, int descriptor, long size) {
    RawClient client = RawClient.open(trial);
    Message ready = client.offerRegion(descriptor, size).expect(MixHdr.STATUS, MixStatus.ENOMEM);
    client.session.event(MixOp.ERROR_TEXT).expect(MixHdr.REQ_ID, MixOp.REGION_MAP.code);
    client.session.expectRefusal(Message.freeRegion((int) ready.get(MixRegion.REGION_ID)), EINVAL);
  }

  private static void sealed(Trial trial) throws IOException {
    int descriptor = memfd(SHRINK_AND_GROW, true);
    trial.own(() -> C.close(descriptor));
    RawClient.open(trial)
        .offerRegion(C.fcntl(descriptor, DUPLICATE, 0), PAGE)
        .expect(MixHdr.STATUS, 0);
    Expect.equal(
        "F_SEAL_FUTURE_WRITE and F_SEAL_SEAL",
        FUTURE_WRITE_AND_SEAL,
        C.fcntl(descriptor, GET_SEALS, 0) & FUTURE_WRITE_AND_SEAL);
  }

  private static void unknownIds(Trial trial) {
    RawClient client = RawClient.open(trial);
    for (int id : new int[] {0, 0x7654321, -1}) {
      client.session.expectRefusal(Message.freeRegion(id), EINVAL);
      client.session.expectRefusal(Message.of(MixOp.PZ_FREE).with(MixPz.IB_PD, id), EINVAL);
      for (MixOp op :
          List.of(
              MixOp.QP_FREE, MixOp.CQ_FREE, MixOp.SRQ_FREE, MixOp.GRANT_CLOSE, MixOp.LISTEN_FREE)) {
        client.session.expectRefusal(Message.of(op, id), EINVAL);
      }
    }
  }

  private static void othersKey(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Handle handle = duet.grant(duet.room(8));
    duet.near().client.session.expectRefusal(Message.of(MixOp.GRANT_CLOSE, handle.key()), EINVAL);
    duet.near().expectSuccess(duet.near().post(Work.write(handle, duet.data(8))));
  }

  private static void zoneInUse(Trial trial) {
    RawClient client = RawClient.open(trial);
    Message free = Message.of(MixOp.PZ_FREE).with(MixPz.IB_PD, client.zone);
    Handle handle = client.grant(client.allocate(8), Mix.RIGHT_READ);
    client.session.expectRefusal(free, EADDRINUSE);
    client.session.call(Message.of(MixOp.GRANT_CLOSE, handle.key()));
    RingPair pair = client.pair();
    client.session.expectRefusal(free, EADDRINUSE);
    pair.disconnect(0);
    pair.expectEnded(Cause.ABORTED);
    client.session.call(free);
    client.session.expectRefusal(free, EINVAL);
  }

  private static void freshIds(Trial trial) {
    RawClient client = RawClient.open(trial);
    int first = client.mapRegion(1).region();
    client.session.call(Message.freeRegion(first));
    int second = client.mapRegion(1).region();
    Expect.that(
        "the next region's id",
        second != first && second > 0,
        "another, from 1 to 2^31 - 1",
        second);
  }

  private static void regionInUse(Trial trial) {
    RawClient client = RawClient.open(trial);
    Span place = client.mapRegion(PAGE);
    Message create =
        Message.of(MixOp.RING_CQ_CREATE)
            .with(MixRing.REGION_ID, MixQueue.RING_AT, place.region())
            .with(MixRing.SLOTS, MixQueue.RING_AT, 4);
    int queue = (int) client.session.call(create).get(MixQueue.ID);
    client.session.expectRefusal(Message.freeRegion(place.region()), EADDRINUSE);
    client.session.call(Message.of(MixOp.CQ_FREE, queue));
    client.session.call(Message.freeRegion(place.region()));
  }

  private static void freedRegion(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Span target = duet.far().client.mapRegion(PAGE);
    Handle handle = duet.grant(target);
    duet.far().client.session.call(Message.freeRegion(target.region()));
    duet.expectFailure(
        Work.write(handle, duet.data(8)), WcStatus.REMOTE_ACCESS, Cause.ACCESS_DENIED);
    target.expectUntouched("the freed region");
  }

  private static void keys(Trial trial) {
    RawClient client = RawClient.open(trial);
    Span span = client.allocate(8);
    long distinct =
        IntStream.range(0, 50)
            .map(i -> client.grant(span, Mix.RIGHT_READ).key())
            .filter(key -> key != 0)
            .distinct()
            .count();
    Expect.equal("different keys that are not 0, for 50 grants", 50, distinct);
  }

  private static void badGrants(Trial trial) {
    RawClient client = RawClient.open(trial);
    Span region = client.mapRegion(PAGE);
    client.session.expectRefusal(client.grantRequest(region.part(1, PAGE), Mix.RIGHT_READ), EINVAL);
    client.session.expectRefusal(
        client.grantRequest(region.part(8, 0), Mix.RIGHT_READ).with(MixGrant.LENGTH, -8), EINVAL);
    client.session.expectRefusal(client.grantRequest(region, 8), EINVAL);
  }

  private static void closedGrant(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Span target = duet.room(8);
    Handle handle = duet.grant(target);
    duet.far().client.session.call(Message.of(MixOp.GRANT_CLOSE, handle.key()));
    duet.far().client.session.expectRefusal(Message.of(MixOp.GRANT_CLOSE, handle.key()), EINVAL);
    duet.expectFailure(
        Work.write(handle, duet.data(8)), WcStatus.REMOTE_ACCESS, Cause.ACCESS_DENIED);
    target.expectUntouched("the grant's range");
  }
}
