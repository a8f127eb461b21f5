package io.mpxyd.test.sim;

import io.mpxyd.test.sim.core.Clock;
import io.mpxyd.test.sim.core.Dice;
import io.mpxyd.test.sim.core.Violation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** What all parts of one run share. */
final class World {
  /** A gap this long between events is a lull, in which it is worth asking whether work is done. */
  private static final long LULL = Clock.MILLISECOND;

  private static final long EVENTS_PER_CONNECTION = 1_000_000;

  final long seed;
  final Clock clock = new Clock();
  final Dice dice;
  final Plan plan;
  final Coverage coverage;
  final Chaos chaos = new Chaos(this);
  final Network network = new Network(this);
  final List<Host> hosts = new ArrayList<>();
  final List<Program> programs = new ArrayList<>();
  final List<Conversation> conversations = new ArrayList<>();
  final List<SimRegion> regions = new ArrayList<>();

  /** Where the story of the run is told, if anywhere. */
  @Nullable Consumer<String> trace;

  private final CRC32C traffic = new CRC32C();
  private long events;
  private long digest;

  World(long seed, Coverage coverage) {
    this.seed = seed;
    this.dice = new Dice(seed);
    this.plan = new Plan(dice);
    this.coverage = coverage;
  }

  void note(Object subject, String what, Object detail) {
    if (trace != null) {
      trace.accept("%14.6f ms  %s: %s %s".formatted(clock.now() / 1e6, subject, what, detail));
    }
  }

  /** Sums up the time of every event, every byte on a link and every completion. */
  long digest() {
    return digest + traffic.getValue();
  }

  void absorb(long value) {
    digest = (digest ^ value) * 0x9e3779b97f4a7c15L + 1;
  }

  void absorb(byte[] bytes, int offset, int count) {
    traffic.update(bytes, offset, count);
  }

  /** Runs until a lull in which nothing is unfinished. */
  void runUntilNone(Supplier<Optional<?>> unfinished) {
    long start = clock.now();
    while (true) {
      if (clock.nextEventAt() - clock.now() > LULL) {
        Optional<?> left = unfinished.get();
        if (left.isEmpty()) {
          return;
        }
        Violation.unless(clock.nextEventAt() - start < chaos.patience(), left.get(), "it hangs");
      }
      runNext();
    }
  }

  void runFor(long nanos) {
    long end = clock.now() + nanos;
    clock.after(nanos, () -> {});
    while (clock.nextEventAt() <= end) {
      runNext();
    }
  }

  private void runNext() {
    Violation.unless(
        ++events < EVENTS_PER_CONNECTION * (1 + conversations.size()), "the run", "it never rests");
    clock.runNext();
    absorb(clock.now());
  }
}
