package io.mpxyd.conformance.socket;

import static io.mpxyd.protocol.mix.MixStatus.EADDRINUSE;
import static io.mpxyd.protocol.mix.MixStatus.EINVAL;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.conformance.raw.ClientRing;
import io.mpxyd.conformance.raw.Handle;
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
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixGrant;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRegion;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** Registered memory. */
final class CopyCases {
  private static final int BYTES = 300;

  /**
   * A client with one registered region, whose bytes lie in a span that the daemon is not told of.
   */
  private record Owner(
      RawClient client, ClientRing orders, Span staging, Span hidden, Span registered) {
    static Owner open(Trial trial) {
      return open(trial, false);
    }

    static Owner open(Trial trial, boolean fallible) {
      RawClient client = attach(trial, fallible ? Mix.CAN_FAIL_COPIES : 0);
      ClientRing orders = client.ring(16, CopySlot.BYTES);
      client.session.call(openRing(orders));
      Span staging = client.mapRegion(8 << 20);
      client.session.call(Message.of(MixOp.STAGING_ADD, staging.region()));
      Message register = register().with(MixHdr.REQ_ID, fallible ? Mix.REGION_FALLIBLE : 0);
      int id = (int) client.session.call(register).get(MixRegion.REGION_ID);
      Span hidden = client.allocate(BYTES);
      return new Owner(client, orders, staging, hidden, new Span(id, hidden.memory(), 0, BYTES));
    }

    /** Waits until there have been so many orders, and returns the last one's slot. */
    ByteBuffer awaitOrder(long count) {
      client.session.await("an order", () -> orders.ring.produced() >= count);
      return orders
          .ring
          .bytes()
          .slice(orders.ring.slotAt(count - 1), CopySlot.BYTES)
          .order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Reports that the first order has failed. */
    void fail() {
      awaitOrder(1).put(CopySlot.OUTCOME, (byte) CopySlot.FAULTED);
      orders.release(orders.ring.produced());
    }

    /** Carries out orders of that kind, until they have covered the region. */
    void copyAll(int kind) {
      ByteBuffer slots = orders.ring.bytes();
      for (int copied = 0; copied < BYTES; ) {
        long next = orders.ring.released();
        client.session.await("an order", () -> orders.ring.produced() > next);
        int at = orders.ring.slotAt(next);
        Expect.same(
            "an order's kind, region and staging",
            List.of(kind, registered.region(), staging.region()),
            List.of(
                slots.getInt(at + CopySlot.KIND),
                slots.getInt(at + CopySlot.REGION),
                slots.getInt(at + CopySlot.STAGING)));
        int length = slots.getInt(at + CopySlot.LENGTH);
        Span own = hidden.part((int) slots.getLong(at + CopySlot.REGION_OFFSET), length);
        Span shared = staging.part((int) slots.getLong(at + CopySlot.STAGING_OFFSET), length);
        (kind == CopySlot.STORE ? own : shared)
            .put((kind == CopySlot.STORE ? shared : own).bytes());
        orders.release(next + 1);
        copied += length;
      }
    }
  }

  private CopyCases() {}

  static void declare(Cases.Group cases) {
    cases.add("MIX-63", "requests out of turn are refused", CopyCases::outOfTurn);
    cases.add(
        "MIX-64", "releasing an order that was not given ends the session", CopyCases::badRelease);
    cases.add("MIX-64", "a SEND from registered memory is fetched", CopyCases::fetch);
    cases.add(
        "MIX-65 MIX-66",
        "a receive's order precedes its completion, and the sender's success follows the copy",
        CopyCases::store);
    cases.add(
        "MIX-80", "a FETCH that was not made brings no byte of another zone", CopyCases::otherZone);
    cases.add("MIX-82", "a failed FETCH fails its SEND", CopyCases::failedSend);
    cases.add("MIX-82", "a failed FETCH fails the peer's READ", CopyCases::failedAnswer);
    cases.add(
        "MIX-81 MIX-82", "a READ waits for its STORE, and fails with it", CopyCases::failedRead);
    cases.add(
        "MIX-81 MIX-82 MIX-83",
        "a failed STORE fails its receive and the SEND, and the next request follows it",
        CopyCases::failedReceive);
  }

  private static RawClient attach(Trial trial, int capabilities) {
    RawClient client =
        RawClient.open(
            trial, Mix.CAN_USE_RINGS | Mix.CAN_PICK_PORT | Mix.CAN_REGISTER | capabilities);
    client.openDoorbell(client.allocate(ReadyMap.BYTES));
    return client;
  }

  private static Message openRing(ClientRing ring) {
    return ring.describe(Message.of(MixOp.COPY_RING_OPEN), MixQueue.RING_AT);
  }

  private static Message register() {
    return Message.of(MixOp.REGION_REGISTER).with(MixRegion.SIZE, BYTES);
  }

  private static void outOfTurn(Trial trial) {
    RawClient client = attach(trial, 0);
    Message staging = Message.of(MixOp.STAGING_ADD, client.mapRegion(8 << 20).region());
    client.session.expectRefusal(staging, EINVAL);
    client.session.expectRefusal(openRing(client.ring(8, CopySlot.BYTES)), EINVAL);
    client.session.call(openRing(client.ring(16, CopySlot.BYTES)));
    client.session.expectRefusal(openRing(client.ring(16, CopySlot.BYTES)), EADDRINUSE);
    client.session.expectRefusal(register(), EINVAL);
    client.session.expectRefusal(
        Message.of(MixOp.STAGING_ADD, client.mapRegion(4 << 20).region()), EINVAL);
    client.session.call(staging);
    client.session.expectRefusal(staging, EADDRINUSE);
  }

  private static void badRelease(Trial trial) {
    Owner owner = Owner.open(trial);
    Duet.join(owner.client().pair(), RawClient.open(trial).pair())
        .near()
        .post(Work.send(owner.registered()));
    owner.client().session.await("an order", () -> owner.orders().ring.produced() > 0);
    owner.orders().release(17);
    owner.client().session.expectEnd(EINVAL);
  }

  private static void fetch(Trial trial) {
    Owner owner = Owner.open(trial);
    Duet<RingPair> duet = Duet.join(owner.client().pair(), RawClient.open(trial).pair());
    Span room = duet.room(BYTES);
    duet.far().post(Work.receive(room));
    owner.hidden().fill(1);
    Posted send = duet.near().post(Work.send(owner.registered()));
    owner.copyAll(CopySlot.FETCH);
    duet.near().expectSuccess(send);
    room.expect("the receive", owner.hidden().bytes());
  }

  private static void store(Trial trial) {
    Owner owner = Owner.open(trial);
    Duet<RingPair> duet = Duet.join(RawClient.open(trial).pair(), owner.client().pair());
    Posted receive = duet.far().post(Work.receive(owner.registered()));
    Span data = duet.data(BYTES);
    Posted send = duet.near().post(Work.send(data));
    owner
        .client()
        .session
        .await(
            "an order or a completion",
            () ->
                !duet.far().completions.untaken().isEmpty() || owner.orders().ring.produced() > 0);
    Expect.that(
        "the copy ring",
        owner.orders().ring.produced() > 0,
        "an order before the completion",
        "none");
    duet.near().client.session.roundTrip();
    Expect.same(
        "the sender's completions before the copy", List.of(), duet.near().completions.untaken());
    owner.copyAll(CopySlot.STORE);
    duet.near().expectSuccess(send);
    duet.far().expectReceipt(receive, send.work());
    owner.hidden().expect("the registered region", data.bytes());
  }

  private static void otherZone(Trial trial) {
    Owner owner = Owner.open(trial);
    RawClient client = owner.client();
    Duet<RingPair> insider = Duet.join(RawClient.open(trial).pair(), client.pair());
    long zone = client.createZone();
    Duet<RingPair> stranger = Duet.join(RawClient.open(trial).pair(), client.pairIn(zone));
    Handle insiders = insider.grant(owner.registered());
    Handle strangers =
        client.grant(
            client.grantRequest(owner.registered(), Mix.RIGHT_READ).with(MixGrant.ZONE, zone));
    Posted write = insider.near().post(Work.write(insiders, insider.data(BYTES)));
    owner.copyAll(CopySlot.STORE);
    insider.near().expectSuccess(write);

    Span room = stranger.near().client.allocate(BYTES);
    Posted read = stranger.near().post(Work.read(strangers, room));
    long order = owner.orders().ring.released() + 1;
    owner.awaitOrder(order);
    owner.orders().release(order);

    stranger.near().expectSuccess(read);
    room.expectUntouched("what the other zone's peer has read");
  }

  private static void failedSend(Trial trial) {
    Owner owner = Owner.open(trial, true);
    Duet<RingPair> duet = Duet.join(owner.client().pair(), RawClient.open(trial).pair());
    Posted receive = duet.far().post(Work.receive(duet.room(BYTES)));
    Posted send = duet.near().post(Work.send(owner.registered()));
    owner.fail();
    duet.near().expectFailure(send, WcStatus.LOCAL_PROTECTION);
    duet.far().expectFailure(receive, WcStatus.FLUSHED);
    duet.expectEnded(Cause.REGION_CLOSED);
  }

  private static void failedAnswer(Trial trial) {
    Owner owner = Owner.open(trial, true);
    Duet<RingPair> duet = Duet.join(RawClient.open(trial).pair(), owner.client().pair());
    Span room = duet.data(BYTES);
    byte[] before = room.bytes();
    Posted read = duet.near().post(Work.read(duet.grant(owner.registered()), room));
    owner.fail();
    duet.near().expectFailure(read, WcStatus.REMOTE_OPERATION);
    duet.expectEnded(Cause.REGION_CLOSED);
    room.expect("the READ's memory", before);
  }

  private static void failedRead(Trial trial) {
    Owner owner = Owner.open(trial, true);
    Duet<RingPair> duet = Duet.join(owner.client().pair(), RawClient.open(trial).pair());
    Posted read = duet.near().post(Work.read(duet.grant(duet.room(BYTES)), owner.registered()));
    owner.awaitOrder(1);
    owner.client().session.roundTrip();
    Expect.same("the completions before the copy", List.of(), duet.near().completions.untaken());
    owner.fail();
    duet.near().expectFailure(read, WcStatus.LOCAL_PROTECTION);
    duet.expectEnded(Cause.REGION_CLOSED);
  }

  private static void failedReceive(Trial trial) {
    Owner owner = Owner.open(trial, true);
    Duet<RingPair> duet = Duet.join(RawClient.open(trial).pair(), owner.client().pair());
    Posted receive = duet.far().post(Work.receive(owner.registered()));
    Posted nextReceive = duet.far().post(Work.receive(duet.room(BYTES)));
    Handle mapped = duet.grant(duet.room(BYTES));
    Posted send = duet.near().post(Work.send(duet.data(BYTES)));
    // Not a SEND, which may be held back until the peer has said that it has a receive.
    Posted write = duet.near().post(Work.write(mapped, duet.data(BYTES)));
    Expect.equal("the second order's follows", 1, owner.awaitOrder(2).getChar(CopySlot.FOLLOWS));
    owner.client().session.roundTrip();
    Expect.same("the completions before the copy", List.of(), duet.far().completions.untaken());
    owner.fail();
    duet.far().expectFailure(receive, WcStatus.LOCAL_PROTECTION);
    duet.far().expectFailure(nextReceive, WcStatus.FLUSHED);
    duet.near().expectFailure(send, WcStatus.REMOTE_OPERATION);
    duet.near().expectFailure(write, WcStatus.FLUSHED);
    duet.expectEnded(Cause.REGION_CLOSED);
  }
}
