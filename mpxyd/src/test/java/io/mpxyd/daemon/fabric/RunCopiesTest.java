package io.mpxyd.daemon.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.Memory;
import io.mpxyd.protocol.mcm.Opcode;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RunCopiesTest {
  private static final int LONGEST = 300;
  private static final int SOURCE_BYTES = 1000;

  private final byte[] bytes = new byte[SOURCE_BYTES];
  private final Memory source = Memory.allocate(SOURCE_BYTES);

  RunCopiesTest() {
    new Random(1).nextBytes(bytes);
    source.window(0).put(0, bytes);
  }

  @Test
  void gatheringPacksExactlyThePayloadsEvenAtTheEndsOfBothMemories() {
    for (int length = 1; length <= LONGEST; length++) {
      for (int other : new int[] {1, 70, length}) {
        for (int spare : new int[] {0, 1000}) {
          Run run = runOf(length, other);
          ByteBuffer target = ByteBuffer.allocateDirect(3 + length + other + spare);

          int end = RunCopies.gather(run, target, 3);

          ByteBuffer expected = ByteBuffer.allocate(3 + length + other);
          expected.put(3, bytes, 5, length).put(3 + length, bytes, SOURCE_BYTES - other, other);
          assertThat(target.limit(end)).as("%d and %d bytes", length, other).isEqualTo(expected);
        }
      }
    }
  }

  @Test
  void scatteringChangesNoByteButThoseOfThePayloads() {
    for (int length = 1; length <= LONGEST; length++) {
      for (int other : new int[] {1, 70, length}) {
        byte[] expected = new byte[3 * LONGEST];
        Arrays.fill(expected, (byte) 7);
        Memory target = Memory.allocate(expected.length);
        target.window(0).put(0, expected);
        int last = expected.length - other;

        RunCopies.scatter(runOf(length, other), 0, 2, target, new long[] {41, last}, 0);

        System.arraycopy(bytes, 5, expected, 41, length);
        System.arraycopy(bytes, SOURCE_BYTES - other, expected, last, other);
        assertThat(target.window(0))
            .as("%d and %d bytes", length, other)
            .isEqualTo(ByteBuffer.wrap(expected));
      }
    }
  }

  @Test
  void aPayloadMayOverlapItsOwnPlace() {
    RunCopies.scatter(runOf(90, 40), 0, 1, source, new long[] {9}, 0);

    assertThat(source.slice(9, 90)).isEqualTo(ByteBuffer.wrap(bytes, 5, 90));
  }

  /** The second payload ends where the source does. */
  private Run runOf(int first, int second) {
    Run run = new Run();
    run.offsets[0] = 5;
    run.lengths[0] = first;
    run.offsets[1] = SOURCE_BYTES - second;
    run.lengths[1] = second;
    run.addStretch(2, source, Opcode.SEND, first + second, first | second);
    return run;
  }
}
