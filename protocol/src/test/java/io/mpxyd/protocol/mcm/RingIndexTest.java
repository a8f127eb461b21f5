package io.mpxyd.protocol.mcm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class RingIndexTest {
  @Property(seed = "6868", tries = 100)
  void itAgreesWithAQueueOfSlotsThroughManyWraps(
      @ForAll @IntRange(min = 1, max = 5) int bits, @ForAll Random random) {
    int end = (1 << bits) - 1;
    RingIndex ring = new RingIndex(end);
    List<Integer> outstanding = new ArrayList<>();
    int tail = 0;
    for (int step = 0; step < 500; step++) {
      int choice = random.nextInt(50);
      if (choice == 0) {
        ring.retractTo(ring.tail());
        outstanding.clear();
      } else if (choice < 35 && outstanding.size() < end) {
        int expected = (tail + outstanding.size() + 1) % (end + 1);
        assertThat(List.of(ring.nextSlot(), ring.take())).containsOnly(expected);
        outstanding.add(expected);
      } else {
        int slot = random.nextInt(-2, end + 3);
        boolean valid = slot == tail || outstanding.contains(slot);
        assertThat(ring.releaseThrough(slot))
            .as("releasing %d of %s", slot, outstanding)
            .isEqualTo(valid);
        outstanding.subList(0, outstanding.indexOf(slot) + 1).clear();
        tail = valid ? slot : tail;
      }
      assertThat(List.of(ring.tailSlot(), ring.outstanding(), ring.isFull()))
          .isEqualTo(List.of(tail, outstanding.size(), outstanding.size() == end));
    }
  }

  @Example
  void theLargestRingWrapsPastThirtyTwoBitsOfCount() {
    RingIndex ring = new RingIndex(65535);
    ring.retractTo((1L << 32) - 2);
    ring.releaseTo(ring.head());

    assertThat(List.of(ring.take(), ring.take(), ring.take())).containsExactly(65535, 0, 1);
    assertThat(ring.releaseThrough(0)).isTrue();
    assertThat(ring.tail()).isEqualTo(1L << 32);
  }

  @Example
  void onlyPowersOfTwoFromTwoTo65536AreRings() {
    assertThat(IntStream.range(-2, 300_000).filter(RingIndex::isValidEnd).boxed().toList())
        .isEqualTo(IntStream.rangeClosed(1, 16).mapToObj(bits -> (1 << bits) - 1).toList());
    assertThatThrownBy(() -> new RingIndex(6)).isInstanceOf(IllegalArgumentException.class);
  }
}
