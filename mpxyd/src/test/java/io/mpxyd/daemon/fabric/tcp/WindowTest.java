package io.mpxyd.daemon.fabric.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.time.Timers;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A sender that always has more, before a bottleneck of 1 Gbit/s with 4 MiB of buffers. */
class WindowTest {
  private static final long MS = 1_000_000;
  private static final long NANOS_PER_BYTE = 8;
  private static final long BUFFER_NANOS = NANOS_PER_BYTE << 22;
  private static final long RUN_NANOS = 10_000 * MS;

  private record Mark(long sentAt, long answeredAt) {}

  private record Outcome(double shareOfRate, long medianRoundTripNanos) {}

  @ParameterizedTest(name = "{0} µs")
  @ValueSource(longs = {50, 1000, 10_000})
  void onASteadyPathItKeepsTheRateAndEmptiesTheQueue(long micros) {
    long path = micros * 1000;

    Outcome outcome = run(now -> path);

    assertThat(outcome.shareOfRate).isGreaterThan(0.95);
    assertThat(outcome.medianRoundTripNanos).isLessThan(2 * path + MS);
  }

  @Test
  void aQueueThatOthersMakeCostsLittle() {
    assertThat(run(now -> now < MS ? MS / 5 : 10 * MS).shareOfRate).isGreaterThan(0.95);
  }

  @Test
  void aRoundTripThatVariesCostsLittle() {
    SplittableRandom random = new SplittableRandom(1);

    assertThat(run(now -> random.nextLong(2 * MS, 12 * MS)).shareOfRate).isGreaterThan(0.95);
  }

  @ParameterizedTest(name = "to {0} ms")
  @ValueSource(longs = {6, 7, 8, 10, 20})
  void aPathThatGrowsLongerCostsAboutATenthAtMost(long laterMs) {
    assertThat(run(now -> (now < 1000 * MS ? 5 : laterMs) * MS).shareOfRate).isGreaterThan(0.85);
  }

  private static Outcome run(LongUnaryOperator roundTripAt) {
    Timers timers =
        new Timers(
            fault -> {
              throw fault;
            });
    Window window = new Window(timers, LinkSizes.DEFAULT);
    ArrayDeque<Mark> marks = new ArrayDeque<>();
    List<Long> roundTrips = new ArrayList<>();
    long busyUntil = 0;
    long sent = 0;
    for (long now = 0; now < RUN_NANOS; now += 20_000) {
      timers.advanceTo(now);
      while (!marks.isEmpty() && marks.element().answeredAt <= now) {
        long sentAt = marks.remove().sentAt;
        roundTrips.add(now - sentAt);
        window.onPong(sentAt, now - sentAt, true, true);
      }
      if (busyUntil - now < BUFFER_NANOS && window.hasRoom()) {
        int bytes = Math.min(window.batchBytes(), 128 << 10);
        busyUntil = Math.max(busyUntil, now) + bytes * NANOS_PER_BYTE;
        sent += bytes;
        marks.add(new Mark(now, busyUntil + roundTripAt.applyAsLong(now)));
        window.onMarked(bytes);
      }
    }
    roundTrips.sort(null);
    return new Outcome(
        (double) sent * NANOS_PER_BYTE / Math.max(busyUntil, RUN_NANOS),
        roundTrips.get(roundTrips.size() / 2));
  }
}
