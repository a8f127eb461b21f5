package io.mpxyd.channel;

import static io.mpxyd.channel.Libc.C;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SealedMemoryTest {
  private static final int SIZE = 3 * 4096 + 1;

  private SealedMemory.Created created;

  @BeforeEach
  void create() throws IOException {
    created = SealedMemory.create(SIZE);
  }

  @AfterEach
  void free() {
    C.close(created.descriptor());
    SealedMemory.retire(created.memory());
  }

  @Test
  void bothSidesSeeEachOthersBytesAndAfterwardsTheClientCanNeitherResizeNorPunchIt()
      throws IOException {
    ByteBuffer client = created.memory().slice(0, SIZE).put(0, (byte) 1);
    Memory adopted = SealedMemory.adopt(created.descriptor(), SIZE);

    adopted.slice(0, SIZE).put(SIZE - 1, (byte) 2);

    assertThat(C.ftruncate(created.descriptor(), 1)).isEqualTo(-1);
    assertThat(C.ftruncate(created.descriptor(), 2 * SIZE)).isEqualTo(-1);
    assertThat(punchFirstPage()).isEqualTo(-1);
    assertThat(adopted.slice(0, 1).get()).isEqualTo((byte) 1);
    SealedMemory.unmap(adopted);
    assertThat(client.get(SIZE - 1)).isEqualTo((byte) 2);
  }

  @Test
  void memoryOfAnotherSizeOrWithAHoleOrNoMemfdIsRefused() throws IOException {
    int other = EventFd.create();
    assertThatThrownBy(() -> SealedMemory.adopt(other, SIZE)).hasMessageContaining("not a memfd");
    C.close(other);
    for (long size : new long[] {-1, 0, SIZE - 1, SIZE + 1}) {
      assertThatThrownBy(() -> SealedMemory.adopt(created.descriptor(), size))
          .hasMessageContaining("size");
    }
    assertThat(punchFirstPage()).isZero();
    assertThatThrownBy(() -> SealedMemory.adopt(created.descriptor(), SIZE))
        .hasMessageContaining("holes");
  }

  @Test
  void aViewOfRetiredMemoryIsHarmlessAndPrivateAndIsUnmappedOnceUnreachable() throws IOException {
    long size = (64 << 20) + 4096;
    SealedMemory.Created large = SealedMemory.create(size);
    long address = large.memory().address();
    ByteBuffer view = large.memory().slice(0, 8).put(0, (byte) 1).slice(0, 1);
    Memory adopted = SealedMemory.adopt(large.descriptor(), size);
    C.close(large.descriptor());

    SealedMemory.retire(large.memory());
    large = null;
    System.gc();

    assertThat(view.get(0)).isZero();
    assertThat(view.put(0, (byte) 2).get(0)).isEqualTo((byte) 2);
    assertThat(adopted.slice(0, 1).get()).isEqualTo((byte) 1);
    SealedMemory.unmap(adopted);
    view = null;
    await()
        .until(
            () -> {
              System.gc();
              return C.madvise(address, size, 0)
                  == -1; // MADV_NORMAL fails only where nothing is mapped.
            });
  }

  private int punchFirstPage() {
    return C.madvise(created.memory().address(), 4096, 9); // MADV_REMOVE
  }
}
