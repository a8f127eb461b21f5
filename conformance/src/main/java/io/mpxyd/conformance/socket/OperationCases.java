package io.mpxyd.conformance.socket;

import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.raw.ClientRing;
import io.mpxyd.conformance.raw.Completions;
import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.Pair;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.RingPair;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** What each operation does when it succeeds. */
final class OperationCases {
  static final int IMMEDIATE = 0x81726354;

  private static final int[] SIZES = {0, 1, 300, 2_500_000};

  private OperationCases() {}

  static void declare(Cases.Group cases) {
    for (int size : SIZES) {
      String bytes = " of " + size + " bytes";
      cases.add("MIX-37 CH-19", "a SEND" + bytes, trial -> send(Duet.open(trial), size));
      cases.add("MIX-39 CH-19", "a WRITE" + bytes, trial -> write(Duet.open(trial), size));
      cases.add("MIX-41 CH-19", "a READ" + bytes, trial -> read(Duet.open(trial), size));
    }
    cases.add(
        "MIX-35 MIX-41",
        "a READ sees the write before it, and not the one after",
        OperationCases::ordered);
    cases.add(
        "MIX-38",
        "a SEND that waits holds up what follows it, but not the other direction",
        OperationCases::waiting);
    cases.add("MIX-42", "FETCH_AND_ADD wraps, and reports the old value", OperationCases::add);
    cases.add("MIX-42", "COMPARE_AND_SWAP stores only on a match", OperationCases::swap);
    cases.add("MIX-43", "empty requests need no grant", OperationCases::empty);
    cases.add(
        "MIX-44",
        "pairs take a shared queue's receives in order, and an end leaves the rest",
        OperationCases::shared);
  }

  static void send(Duet<? extends Pair> duet, int size) {
    duet.expectDelivery(Work.send(duet.data(size)));
    duet.expectDelivery(Work.send(duet.data(size)).withImmediate(IMMEDIATE));
  }

  static void write(Duet<? extends Pair> duet, int size) {
    Span target = duet.room(size + 2);
    Span untouched = duet.room(8);
    Posted receive = duet.far().post(Work.receive(untouched));
    Work write = Work.write(duet.grant(target).plus(1), duet.data(size));
    for (Work each : List.of(write, write.withImmediate(IMMEDIATE))) {
      target.put(new byte[size + 2]);
      duet.near().expectSuccess(duet.near().post(each));
      target.expect(
          "the target", ByteBuffer.allocate(size + 2).put(1, Duet.bytesOf(each.spans())).array());
    }
    duet.far().expectReceipt(receive, write.withImmediate(IMMEDIATE));
    untouched.expectUntouched("the receive that the write took");
  }

  static void read(Duet<? extends Pair> duet, int size) {
    Span source = duet.room(size + 3).fill(7);
    Span into = duet.near().client.allocate(size + 1);
    duet.near()
        .expectSuccess(duet.near().post(Work.read(duet.grant(source).plus(3), into.part(0, size))));
    into.expect("what was read", Arrays.copyOf(source.part(3, size).bytes(), size + 1));
  }

  private static void ordered(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Handle handle = duet.grant(duet.room(100_000));
    Span first = duet.data(100_000);
    Span seen = duet.near().client.allocate(100_000);
    List<Posted> all =
        Stream.of(
                Work.write(handle, first),
                Work.read(handle, seen),
                Work.write(handle, duet.data(99_999)))
            .map(duet.near().sends::stage)
            .toList();
    duet.near().sends.publish();
    all.forEach(duet.near()::expectSuccess);
    seen.expect("what was read", first.bytes());
  }

  private static void waiting(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Span target = duet.room(8);
    Posted send = duet.near().post(Work.send(duet.data(8)));
    Posted write = duet.near().post(Work.write(duet.grant(target), duet.data(8)));
    new Duet<>(duet.far(), duet.near()).expectWorking();
    target.expectUntouched("the target of the write that follows");
    Posted receive = duet.far().post(Work.receive(duet.room(8)));
    duet.near().expectSuccess(send);
    duet.near().expectSuccess(write);
    duet.far().expectReceipt(receive, send.work());
  }

  private static void add(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Span word = duet.room(8);
    word.view().order(ByteOrder.nativeOrder()).putLong(0, -3);
    expectAtomic(
        duet,
        Work.fetchAndAdd(duet.grant(word), 0x0102030405060708L),
        word,
        -3,
        0x0102030405060705L);
  }

  private static void swap(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Span word = duet.room(8);
    Handle handle = duet.grant(word);
    expectAtomic(duet, Work.compareAndSwap(handle, 0, 0x1122), word, 0, 0x1122);
    expectAtomic(duet, Work.compareAndSwap(handle, 0x2211, 5), word, 0x1122, 0x1122);
  }

  private static void expectAtomic(
      Duet<RingPair> duet, Work atomic, Span word, long before, long after) {
    Expect.equal(
        "the old value", before, duet.near().expectSuccess(duet.near().post(atomic)).value());
    Expect.equal("the word", after, word.view().order(ByteOrder.nativeOrder()).getLong(0));
  }

  private static void empty(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Handle nowhere = new Handle(-1, 12345);
    duet.far().post(Work.receive());
    for (Work work :
        List.of(Work.write(nowhere), Work.write(nowhere).withImmediate(1), Work.read(nowhere))) {
      duet.near().expectSuccess(duet.near().post(work));
    }
  }

  private static void shared(Trial trial) {
    RawClient server = RawClient.open(trial);
    ClientRing receives = server.ring(8, WorkSlot.RECEIVE_BYTES);
    int queue = server.share(receives);
    Completions completions = server.completions(32);
    List<Duet<RingPair>> duets =
        Stream.generate(
                () ->
                    Duet.join(
                        RawClient.open(trial).pair(),
                        server.pair(
                            server.ring(4, WorkSlot.SEND_BYTES), receives, queue, completions)))
            .limit(2)
            .toList();
    List<Posted> posted =
        Stream.generate(() -> receives.post(Work.receive(server.allocate(8)))).limit(4).toList();
    int[] senders = {1, 0, 1, 1};
    for (int i = 0; i < senders.length; i++) {
      Duet<RingPair> duet = duets.get(senders[i]);
      Work send = Work.send(duet.data(i + 1));
      duet.near().expectSuccess(duet.near().post(send));
      duet.far().expectReceipt(posted.get(i), send);
      if (senders[i] == 0) {
        duet.near().disconnect(0);
        duet.expectEnded(Cause.ABORTED);
      }
    }
    receives.awaitReleased(4);
  }
}
