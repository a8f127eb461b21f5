package io.mpxyd.conformance.socket;

import static io.mpxyd.protocol.mix.MixStatus.EADDRINUSE;
import static io.mpxyd.protocol.mix.MixStatus.EINVAL;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.conformance.raw.ClientRing;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.RingPair;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRegion;
import java.nio.ByteBuffer;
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
      RawClient client = attach(trial);
      ClientRing orders = client.ring(16, CopySlot.BYTES);
      client.session.call(openRing(orders));
      Span staging = client.mapRegion(8 << 20);
      client.session.call(Message.of(MixOp.STAGING_ADD, staging.region()));
      int id = (int) client.session.call(register()).get(MixRegion.REGION_ID);
      Span hidden = client.allocate(BYTES);
      return new Owner(client, orders, staging, hidden, new Span(id, hidden.memory(), 0, BYTES));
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
  }

  private static RawClient attach(Trial trial) {
    RawClient client =
        RawClient.open(trial, Mix.CAN_USE_RINGS | Mix.CAN_PICK_PORT | Mix.CAN_REGISTER);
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
    RawClient client = attach(trial);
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
}
