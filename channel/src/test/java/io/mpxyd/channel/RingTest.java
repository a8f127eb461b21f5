package io.mpxyd.channel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Timeout.ThreadMode.SEPARATE_THREAD;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = SEPARATE_THREAD)
class RingTest {
  private static final long HOUR_NANOS = TimeUnit.HOURS.toNanos(1);

  private final Memory memory = Memory.allocate(ReadyMap.BYTES);
  private final Ring ring = new Ring(memory, 64, 2, 8);

  @Test
  void twoThreadsThatSleepWheneverTheyCanLoseNoEntryAndNoWakeUp() {
    int count = 20_000;
    CompletableFuture<Void> producer =
        CompletableFuture.runAsync(
            () -> {
              for (long next = 0; next < count; next++) {
                long position = next;
                sleepUntil(() -> position - ring.released() < ring.slots());
                ring.bytes().putLong(ring.slotAt(position), ~position);
                ring.produce(position + 1);
                wake();
              }
            });

    for (long next = 0; next < count; next++) {
      long position = next;
      sleepUntil(() -> ring.produced() > position);
      assertThat(ring.bytes().getLong(ring.slotAt(position))).isEqualTo(~position);
      ring.release(position + 1);
      wake();
    }
    producer.join();
  }

  @Test
  void aWakeUpBetweenAnnouncingAndSleepingEndsTheSleepEvenAcrossAReset() {
    assertThat(ring.claimSleepers()).isFalse();
    int word = ring.announceSleep();

    ring.reset();
    assertThat(ring.claimSleepers()).isTrue();
    assertThat(ring.claimSleepers()).isFalse();

    assertThat(ring.announceSleep()).isNotEqualTo(word);
    Futex.await(ring.wakeAddress(), word, HOUR_NANOS);
  }

  @Test
  void theDoorbellIsOwedOncePerAsking() {
    assertThat(ring.claimDoorbell()).isFalse();
    ring.askForDoorbell(true);
    assertThat(List.of(ring.claimDoorbell(), ring.claimDoorbell())).containsExactly(true, false);
    ring.askForDoorbell(true);
    ring.askForDoorbell(false);
    assertThat(ring.claimDoorbell()).isFalse();
  }

  @Test
  void theReadyMapReportsEachSetBitOnceAndKeepsThoseBeyondTheLimit() {
    ReadyMap map = new ReadyMap(memory, 0);
    List.of(64, 0, 63, 63, 130, ReadyMap.BITS - 1).forEach(map::set);
    List<Integer> ready = new ArrayList<>();

    map.drain(65, ready::add);
    assertThat(ready).containsExactly(0, 63, 64);
    map.drain(ReadyMap.BITS, ready::add);
    assertThat(ready).containsExactly(0, 63, 64, 130, ReadyMap.BITS - 1);
  }

  private void sleepUntil(BooleanSupplier ready) {
    while (!ready.getAsBoolean()) {
      int word = ring.announceSleep();
      if (!ready.getAsBoolean()) {
        Futex.await(ring.wakeAddress(), word, HOUR_NANOS);
      }
    }
  }

  private void wake() {
    if (ring.claimSleepers()) {
      Futex.wakeAll(ring.wakeAddress());
    }
  }
}
