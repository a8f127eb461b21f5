package io.mpxyd.conformance.socket;

import static io.mpxyd.protocol.mix.MixStatus.EINVAL;

import io.mpxyd.channel.Futex;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.raw.ClientRing;
import io.mpxyd.conformance.raw.Completions;
import io.mpxyd.conformance.raw.Entry;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.RingPair;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.WcStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Positions, slots, completions and wake-ups. */
final class RingCases {
  private RingCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "CH-13",
        "produced past the ring's size ends the session",
        trial -> badPosition(trial, RawClient.DEPTH + 2));
    cases.add("CH-13", "produced going backwards ends the session", trial -> badPosition(trial, 0));
    for (int depth : new int[] {1, 2, 8}) {
      cases.add(
          "CH-14 CH-19 MIX-35",
          "rings of " + depth + " fill and wrap several times",
          trial -> wraps(trial, depth));
    }
    cases.add(
        "CH-14 MIX-36",
        "unsignalled requests free their slots, and have no completion",
        RingCases::unsignalled);
    cases.add(
        "CH-15", "a released request's completion is there already", RingCases::completionFirst);
    cases.add("CH-17", "with no span the slot's own is ignored", RingCases::noSpan);
    for (int count = 2; count <= Limits.MAX_SPANS; count++) {
      int spans = count;
      cases.add(
          "CH-17",
          spans + " spans are gathered and scattered in order",
          trial -> spans(trial, spans));
    }
    cases.add(
        "CH-18",
        "opcode 7 in a send ring ends the session",
        trial -> badSlot(trial, WorkSlot.OPCODE, 7));
    cases.add("CH-18", "5 spans end the session", trial -> badSlot(trial, WorkSlot.OPCODE + 2, 5));
    cases.add(
        "CH-18",
        "a list of the wrong length ends the session",
        trial -> badSlot(trial, WorkSlot.OPCODE + 2, 2));
    cases.add(
        "CH-20 CH-21",
        "the entries of a pair lie between ESTABLISHED and ENDED, which counts them",
        RingCases::lastEntry);
    cases.add(
        "CH-22",
        "a full completion ring blocks the send ring, and loses nothing",
        RingCases::fullCompletions);
    cases.add("CH-23", "released past produced ends the session", RingCases::badRelease);
    cases.add(
        "CH-25",
        "a post is noticed after the daemon has asked for the doorbell, at the last bit too",
        RingCases::doorbell);
    cases.add("CH-26", "doorbells for nothing do no harm", RingCases::needlessDoorbells);
    cases.add("CH-27", "a client that sleeps on a ring is woken", RingCases::wake);
    cases.add(
        "CH-32", "a patient sender is woken once its requests have left", RingCases::patientSender);
  }

  private static Duet<RingPair> sized(Trial trial, int depth, int completions) {
    RawClient near = RawClient.open(trial);
    RawClient far = RawClient.open(trial);
    return Duet.join(
        near.pair(depth, near.completions(completions)), far.pair(depth, far.completions(64)));
  }

  private static void badPosition(Trial trial, long position) {
    Duet<RingPair> duet = Duet.open(trial);
    duet.expectWorking();
    duet.near().sends.produce(position);
    duet.near().client.session.expectEnd(EINVAL);
    duet.far().expectEnded(Cause.CLIENT_GONE);
  }

  private static void wraps(Trial trial, int depth) {
    Duet<RingPair> duet = sized(trial, depth, 64);
    for (int round = 1; round <= 5; round++) {
      List<Posted> receives = new ArrayList<>();
      List<Posted> sends = new ArrayList<>();
      for (int i = 0; i < depth; i++) {
        receives.add(duet.far().post(Work.receive(duet.room(20))));
        sends.add(
            duet.near()
                .sends
                .stage(Work.send(duet.near().client.allocate(20).fill(100L * round + i))));
      }
      duet.near().sends.publish();
      for (int i = 0; i < depth; i++) {
        duet.near().expectSuccess(sends.get(i));
        duet.far().expectReceipt(receives.get(i), sends.get(i).work());
        receives
            .get(i)
            .work()
            .spans()
            .get(0)
            .expect("a message", Duet.bytesOf(sends.get(i).work().spans()));
      }
      duet.near().sends.awaitReleased((long) round * depth);
    }
  }

  private static void unsignalled(Trial trial) {
    Duet<RingPair> duet = sized(trial, 4, 4);
    Work write = Work.write(duet.grant(duet.room(8)), duet.data(8));
    IntStream.range(0, 50).forEach(i -> duet.near().post(write.unsignalled()));
    duet.near().sends.awaitReleased(50);
    duet.near().expectSuccess(duet.near().post(write));
  }

  private static void completionFirst(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Work write = Work.write(duet.grant(duet.room(8)), duet.data(8));
    for (int i = 1; i <= 50; i++) {
      Posted posted = duet.near().post(write);
      duet.near().sends.awaitReleased(i);
      Expect.equal(
          "produced of the completion ring", 1 + i, duet.near().completions.ring.ring.produced());
      duet.near().expectSuccess(posted);
    }
  }

  private static void noSpan(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Posted receive = duet.far().post(Work.receive());
    Posted send = duet.near().sends.stage(Work.send());
    duet.near().sends.slot(send).putLong(WorkSlot.SPAN, -1).putLong(WorkSlot.SPAN + 8, -1);
    duet.near().sends.publish();
    duet.near().expectSuccess(send);
    duet.far().expectReceipt(receive, send.work());
  }

  private static void spans(Trial trial, int count) {
    Duet<RingPair> duet = Duet.open(trial);
    Span[] from = IntStream.range(0, count).mapToObj(i -> duet.data(100 * i)).toArray(Span[]::new);
    Span[] into =
        IntStream.range(0, count)
            .mapToObj(i -> duet.room(100 * (count - 1 - i)))
            .toArray(Span[]::new);
    Posted receive = duet.far().post(Work.receive(into));
    Posted send = duet.near().post(Work.send(from));
    duet.near().expectSuccess(send);
    duet.far().expectReceipt(receive, send.work());
    Expect.bytes("the receive's spans", Duet.bytesOf(List.of(from)), Duet.bytesOf(List.of(into)));
  }

  private static void badSlot(Trial trial, int at, int value) {
    Duet<RingPair> duet = Duet.open(trial);
    ClientRing sends = duet.near().sends;
    sends.slot(sends.stage(Work.send(duet.data(80)))).put(at, (byte) value);
    sends.publish();
    duet.near().client.session.expectEnd(EINVAL);
  }

  private static void lastEntry(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    duet.expectWorking();
    Posted unused = duet.far().post(Work.receive(duet.room(8)));
    duet.near().disconnect(60_000);
    duet.expectEnded(Cause.CLOSED);
    duet.far().expectFailure(unused, WcStatus.FLUSHED);
    Entry near = duet.near().expectLastEntry();
    Entry far = duet.far().expectLastEntry();
    Expect.same(
        "the counts of both ENDED entries",
        List.of(1L, 0L, 0L, 2L),
        List.of(near.id(), near.value(), far.id(), far.value()));
  }

  private static List<Posted> overfill(Duet<RingPair> duet) {
    Work write = Work.write(duet.grant(duet.room(8)), duet.data(8));
    List<Posted> posted = Stream.generate(() -> duet.near().post(write)).limit(8).toList();
    duet.near().client.session.await("blocked to be 1", duet.near().sends.ring::isBlocked);
    return posted;
  }

  private static void fullCompletions(Trial trial) {
    Duet<RingPair> duet = sized(trial, 8, 2);
    List<Posted> posted = overfill(duet);
    Expect.equal("released of the send ring", 2, duet.near().sends.ring.released());
    posted.forEach(duet.near()::expectSuccess);
    duet.near().client.session.await("blocked to be 0", () -> !duet.near().sends.ring.isBlocked());
  }

  private static void badRelease(Trial trial) {
    Duet<RingPair> duet = sized(trial, 8, 2);
    overfill(duet);
    duet.near().completions.ring.release(9);
    duet.near().client.session.expectEnd(EINVAL);
  }

  private static void doorbell(Trial trial) {
    RawClient near = RawClient.open(trial);
    Completions completions = near.completions(16);
    near.useBitsFrom(262_142);
    Duet<RingPair> duet = Duet.join(near.pair(4, completions), RawClient.open(trial).pair());
    for (int i = 0; i < 3; i++) {
      // A daemon that always polls need never ask.
      long deadline = System.nanoTime() + 200_000_000;
      near.session.await(
          "a pause",
          () -> duet.near().sends.ring.bytes().getInt(4) == 1 || System.nanoTime() - deadline > 0);
      duet.expectWorking();
    }
  }

  private static void needlessDoorbells(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    IntStream.range(0, 1000).forEach(i -> duet.near().client.ringDoorbell(i * 262));
    duet.expectWorking();
  }

  private static void patientSender(Trial trial) {
    Duet<RingPair> duet = sized(trial, 8, 8);
    Ring ring = duet.near().sends.ring;
    Work send = Work.send(duet.data(8)).unsignalled();
    IntStream.range(0, 8).forEach(i -> duet.near().post(send));
    ring.setPatient(true);
    int word = ring.announceSleep();
    IntStream.range(0, 4).forEach(i -> duet.far().post(Work.receive(duet.room(8))));
    duet.near().sends.awaitReleased(4);
    duet.near().client.session.await("a wake-up", () -> ring.bytes().getInt(0) != word);
  }

  private static void wake(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Ring ring = duet.far().completions.ring.ring;
    Posted receive = duet.far().post(Work.receive(duet.room(8)));
    int word = ring.announceSleep();
    Work send = Work.send(duet.data(8));
    CompletableFuture<Posted> sent =
        CompletableFuture.supplyAsync(
            () -> duet.near().post(send),
            CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS));
    long deadline = System.nanoTime() + trial.patience().toNanos();
    while (ring.bytes().getInt(0) == word && deadline - System.nanoTime() > 0) {
      Futex.await(ring.wakeAddress(), word, Math.max(0, deadline - System.nanoTime()));
    }
    Expect.that("the sleep", deadline - System.nanoTime() > 0, "a wake-up", "none");
    duet.near().expectSuccess(sent.join());
    duet.far().expectReceipt(receive, send);
    Expect.equal("the wake word", word + 1, ring.bytes().getInt(0));
  }
}
