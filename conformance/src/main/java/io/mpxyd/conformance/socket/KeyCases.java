package io.mpxyd.conformance.socket;

import static io.mpxyd.conformance.raw.NumberedClient.handleOf;
import static io.mpxyd.protocol.mix.MixStatus.EADDRINUSE;
import static io.mpxyd.protocol.mix.MixStatus.EINVAL;
import static io.mpxyd.protocol.mix.MixStatus.EPERM;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.conformance.raw.ClientRing;
import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.NumberedClient;
import io.mpxyd.conformance.raw.NumberedRawPair;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.Session;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Skip;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixKeyed;
import io.mpxyd.protocol.mix.MixNotifier;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPairState;
import io.mpxyd.protocol.mix.MixQueue;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Keyed memory, and what a numbered pair's rings add. */
final class KeyCases {
  private KeyCases() {}

  static void declare(Cases.Group cases) {
    cases.add("MIX-100", "each request needs the capability", KeyCases::capability);
    cases.add("MIX-103 MIX-106", "keys and pairs need staging", KeyCases::noStaging);
    cases.add(
        "MIX-103", "a key is the client's or random, and bad values are refused", KeyCases::keys);
    cases.add("MIX-152", "a session has one key ring, which has room", KeyCases::keyRing);
    cases.add("MIX-153", "a key in the ring works at once, for all", KeyCases::postedKeys);
    cases.add("MIX-153", "a bad slot or position ends the session", KeyCases::badKeys);
    cases.add("MIX-104", "a WRITE and a READ reach a part of keyed memory", KeyCases::addresses);
    cases.add("MIX-104", "a span that begins before its region fails", KeyCases::before);
    cases.add("MIX-105", "a key of another zone fails its request", KeyCases::otherZone);
    cases.add(
        "MIX-105",
        "memory without local write is sent from, and not read into",
        KeyCases::readOnly);
    cases.add(
        "MIX-105 MIX-111",
        "a receive without local write fails both pairs",
        KeyCases::readOnlyReceive);
    cases.add("MIX-107", "17 spans gather and scatter, keyed or mapped", KeyCases::spans);
    cases.add(
        "MIX-107", "short messages fill the first spans of their receives", KeyCases::firstSpans);
    cases.add(
        "MIX-108 MIX-129",
        "only a solicited or failed entry answers such an arming",
        KeyCases::solicited);
    cases.add(
        "MIX-109",
        "an atomic's result is stored before the next request reads it",
        KeyCases::atomics);
  }

  private static void capability(Trial trial) {
    Session session = Session.open(trial, Mix.CAN_USE_RINGS);
    for (MixOp op :
        List.of(
            MixOp.QUERY_ADDRESS,
            MixOp.KEY_REGISTER,
            MixOp.KEY_RING_OPEN,
            MixOp.PAIR_CREATE,
            MixOp.PAIR_MODIFY,
            MixOp.SRQ_MODIFY,
            MixOp.PORT_BIND,
            MixOp.CM_ANNEX)) {
      session.expectRefusal(Message.of(op), EPERM);
    }
  }

  private static void noStaging(Trial trial) {
    Session session = RawClient.openWithRings(trial, Mix.CAN_REGISTER | Mix.CAN_NUMBER).session;
    session.expectRefusal(Message.of(MixOp.KEY_REGISTER).with(MixKeyed.ZONE, 1), EINVAL);
    session.expectRefusal(Message.of(MixOp.PAIR_CREATE), EINVAL);
    session.expectRefusal(Message.of(MixOp.KEY_RING_OPEN), EINVAL);
  }

  private static void keys(Trial trial) {
    NumberedClient client = NumberedClient.open(trial);
    Span bytes = client.raw.allocate(64);
    int key = client.keyed(64).region();
    Expect.that("a random key", key >= MixKeyed.FIRST_KEY, "2^30 or more", key);
    Message again = client.keyRequest(bytes, 0).with(MixKeyed.KEY, key);
    client.session.expectRefusal(again, EADDRINUSE);
    client.session.call(Message.freeRegion(key));
    client.session.expectRefusal(Message.of(MixOp.GRANT_CLOSE, key), EINVAL);
    client.session.call(again).expect(MixKeyed.KEY, key);
    for (Message bad :
        List.of(
            client.keyRequest(bytes, 0).with(MixKeyed.KEY, MixKeyed.FIRST_KEY - 1),
            client.keyRequest(bytes, 0).with(MixKeyed.KEY, 1L << 31),
            client.keyRequest(bytes, 16),
            client.keyRequest(bytes, MixKeyed.REMOTE_WRITE),
            client.keyRequest(bytes, MixKeyed.REMOTE_ATOMIC),
            client.keyRequest(bytes, 0).with(MixKeyed.IOVA, Long.MAX_VALUE - 8),
            client.keyRequest(bytes, NumberedClient.ALL_ACCESS).with(MixKeyed.IOVA, 4))) {
      client.session.expectRefusal(bad, EINVAL);
    }
  }

  private static void keyRing(Trial trial) {
    NumberedClient client = NumberedClient.open(trial);
    client.session.expectRefusal(
        keyRingRequest(client.raw.ring(128, MixKeyed.LAYOUT.size())), EINVAL);
    Ring ring = openKeyRing(client);
    client.session.expectRefusal(
        keyRingRequest(client.raw.ring(2, MixKeyed.LAYOUT.size())), EADDRINUSE);
    for (int turn = 0; turn < 3 * ring.slots(); turn++) {
      client.session.call(Message.freeRegion(postKey(client, ring, 0).region()));
    }
  }

  private static void postedKeys(Trial trial) {
    NumberedRawPair near = NumberedClient.open(trial).pair();
    NumberedRawPair far = NumberedClient.open(trial).pair();
    RawClient.join(near.startUnnamed(), far.startUnnamed());
    Ring nearKeys = openKeyRing(near.owner);
    Ring farKeys = openKeyRing(far.owner);
    Span source = postKey(near.owner, nearKeys, 0).fill(1);
    Span target = postKey(far.owner, farKeys, NumberedClient.ALL_ACCESS);
    near.expectSuccess(near.post(Work.write(handleOf(target), source)));
    target.expect("the target", source.bytes());
  }

  private static void badKeys(Trial trial) {
    for (boolean badSlot : List.of(true, false)) {
      NumberedClient client = NumberedClient.open(trial);
      Ring ring = openKeyRing(client);
      if (badSlot) {
        postKey(client, ring, MixKeyed.REMOTE_WRITE);
      } else {
        ring.produce(ring.released() + 1);
      }
      client.session.send(Message.of(MixOp.QUERY_ADDRESS));
      client.session.expectEnd(EINVAL);
    }
  }

  private static Message keyRingRequest(ClientRing ring) {
    return ring.describe(Message.of(MixOp.KEY_RING_OPEN), MixQueue.RING_AT);
  }

  private static Ring openKeyRing(NumberedClient client) {
    ClientRing keys = client.raw.ring(2, MixKeyed.LAYOUT.size());
    client.session.call(keyRingRequest(keys));
    return keys.ring;
  }

  private static Span postKey(NumberedClient client, Ring ring, int access) {
    long position = ring.produced();
    if (position >= ring.released()) {
      throw new Skip("the daemon gives no room in the key ring");
    }
    int key = MixKeyed.FIRST_KEY + (int) position;
    Span hidden = client.raw.allocate(64);
    ring.bytes()
        .put(
            ring.slotAt(position),
            client.keyRequest(hidden, access).with(MixKeyed.KEY, key).toArray());
    ring.produce(position + 1);
    return client.keyed(hidden, key);
  }

  private static void addresses(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    Span target = far.owner.keyed(300);
    Span data = near.owner.keyed(300).fill(1).part(7, 100);
    Span room = near.owner.keyed(100);
    Posted write = near.post(Work.write(handleOf(target).plus(50), data));
    Posted read = near.post(Work.read(handleOf(target).plus(50), room));
    near.expectSuccess(write);
    near.expectSuccess(read);
    target.part(0, 50).expectUntouched("what lies before the target");
    target.part(50, 100).expect("the target", data.bytes());
    room.expect("what was read", data.bytes());
  }

  private static void before(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    near.expectFailure(
        near.post(Work.send(near.owner.keyed(64).part(-1, 8))), WcStatus.LOCAL_PROTECTION);
    far.expectNoMore();
  }

  private static void otherZone(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    Span bytes = near.client.allocate(8);
    Span foreign =
        near.owner.keyed(
            bytes, near.owner.keyRequest(bytes, 1).with(MixKeyed.ZONE, near.client.createZone()));
    near.expectFailure(
        near.post(Work.write(handleOf(far.owner.keyed(8)), foreign)), WcStatus.LOCAL_PROTECTION);
  }

  private static void readOnly(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    Span readOnly = near.owner.keyed(8, 0);
    Handle remote = handleOf(far.owner.keyed(8));
    near.expectSuccess(near.post(Work.write(remote, readOnly)));
    near.expectFailure(near.post(Work.read(remote, readOnly)), WcStatus.LOCAL_PROTECTION);
  }

  private static void readOnlyReceive(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    Span readOnly = far.owner.keyed(8, 0);
    Posted receive = far.post(Work.receive(readOnly));
    near.expectFailure(near.post(Work.send(duet.data(8))), WcStatus.REMOTE_OPERATION);
    far.expectFailure(receive, WcStatus.LOCAL_PROTECTION);
    far.expectState(MixPairState.ERR);
    readOnly.expectUntouched("the receive");
  }

  private static void spans(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    for (Span[] from : List.of(pieces(near.owner.keyed(340).fill(1)), pieces(duet.data(340)))) {
      for (Span[] into : List.of(pieces(far.owner.keyed(340)), pieces(duet.room(340)))) {
        Posted receive = far.post(Work.receive(into));
        Posted send = near.post(Work.send(from));
        near.expectSuccess(send);
        far.expectReceipt(receive, send.work());
        Expect.bytes("the receive", Duet.bytesOf(List.of(from)), Duet.bytesOf(List.of(into)));
      }
    }
  }

  private static void firstSpans(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    Span tail = far.owner.keyed(100);
    Span data = duet.data(20);
    List<Posted> receives =
        Stream.generate(() -> far.post(Work.receive(duet.room(20), tail))).limit(8).toList();
    receives.forEach(each -> near.sends.ring().stage(Work.send(data).unsignalled()));
    near.sends.ring().publish();
    for (Posted receive : receives) {
      far.expectReceipt(receive, Work.send(data));
      receive.work().spans().get(0).expect("the first span", data.bytes());
    }
    tail.expectUntouched("the second span");
  }

  private static void solicited(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    Session socket = Session.connect(trial);
    long key = far.client.session.call(Message.of(MixOp.NOTIFIER_KEY)).get(MixNotifier.KEY);
    int id =
        (int)
            socket
                .call(Message.of(MixOp.NOTIFIER_OPEN).with(MixNotifier.KEY, key))
                .get(MixNotifier.ID);
    Ring ring = far.receives.completions().ring.ring;
    ring.askForNotice(id, Integer.MIN_VALUE | 1);
    near.expectDeliveryTo(far);
    far.expectNoMore();
    Expect.that("notify", ring.awaitsUrgentEntry(), "as it was stored", "another value");
    Posted receive = far.post(Work.receive(duet.room(8)));
    near.postSolicited(Work.send(duet.data(8)));
    Expect.equal(
        "the flags", CompletionSlot.SOLICITED, far.completion(receive, Opcode.RECEIVE).flags());
    socket.event(MixOp.NOTICE).expect(MixHdr.REQ_ID, 1);
    ring.askForNotice(id, Integer.MIN_VALUE | 2);
    far.post(Work.receive());
    far.modify(far.step(MixPairState.ERR, 0));
    socket.event(MixOp.NOTICE).expect(MixHdr.REQ_ID, 2);

    ring.askForNotice(id, Integer.MIN_VALUE | 3);
    far.client.ringDoorbell(far.receives.completions().ring.bit);
    socket.event(MixOp.NOTICE).expect(MixHdr.REQ_ID, 3);
  }

  private static void atomics(Trial trial) {
    Duet<NumberedRawPair> duet = Duet.numbered(trial);
    NumberedRawPair near = duet.near();
    NumberedRawPair far = duet.far();
    Span word = far.owner.keyed(8);
    word.view().putLong(0, 40);
    Span copy = far.owner.keyed(16);
    Span results = near.owner.keyed(16);
    near.post(
        new Work(
            Opcode.FETCH_AND_ADD, List.of(results.part(0, 8)), handleOf(word), 0, 2, 0, false));
    near.post(
        new Work(
            Opcode.COMPARE_AND_SWAP, List.of(results.part(8, 8)), handleOf(word), 0, 42, 7, false));
    near.expectSuccess(near.post(Work.write(handleOf(copy), results)));
    Expect.same(
        "the results, and the word",
        List.of(40L, 42L, 7L),
        List.of(copy.view().getLong(0), copy.view().getLong(8), word.view().getLong(0)));
    near.expectFailure(near.post(Work.fetchAndAdd(handleOf(word), 1)), WcStatus.LOCAL_LENGTH);
    Expect.equal("the word", 7, word.view().getLong(0));
  }

  /** In an order that no single span could have. */
  private static Span[] pieces(Span whole) {
    return IntStream.range(0, Limits.MAX_NUMBERED_SPANS)
        .mapToObj(i -> whole.part(whole.length() - 20 * (i + 1), 20))
        .toArray(Span[]::new);
  }
}
