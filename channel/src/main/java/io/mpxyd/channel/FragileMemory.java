package io.mpxyd.channel;

import static io.mpxyd.channel.Libc.C;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;

/**
 * Reaches memory whose pages can vanish, as those of a mapped file do when it is cut short or its
 * disk is full. The JVM reports such a fault late or dies of it, so the kernel makes these copies:
 * it reports one at once. The caller has checked each range.
 */
public final class FragileMemory {
  private static final int PID = (int) ProcessHandle.current().pid();
  private static final long PAGE_BYTES = C.getpagesize();
  private static final int IOVEC_BYTES = 16;
  private static final long PAGE_IS_PRESENT = 1L << 63;
  private static final long PAGE_IS_A_FILES = 1L << 61;

  private FragileMemory() {}

  /** False only for what is known to be the process's own anonymous memory. */
  public static boolean canFault(ByteBuffer buffer, Memory memory) {
    if (memory.size() == 0) {
      return false;
    }
    return isMappedByTheJdk(buffer)
        || !probe(memory, 0, 1, SealedMemory.MADV_POPULATE_READ)
        || !isAnonymous(memory.address())
        || !(buffer.isReadOnly() || isWritable(memory, 0, 1));
  }

  /** Backs the range for writing. False if that fails. */
  public static boolean isWritable(Memory memory, long offset, int length) {
    return probe(memory, offset, length, SealedMemory.MADV_POPULATE_WRITE);
  }

  /** Copies to sound memory. False at a fault. */
  public static boolean fetch(Memory fragile, long offset, Memory sound, long at, int length) {
    long iovecs = describe(fragile.address() + offset, sound.address() + at, length);
    long copied = C.process_vm_writev(PID, iovecs, 1, iovecs + IOVEC_BYTES, 1);
    if (!isForbidden(copied) || !probe(fragile, offset, length, SealedMemory.MADV_POPULATE_READ)) {
      return copied == length;
    }
    sound.copyFrom(at, fragile, offset, length);
    return probe(fragile, offset, length, SealedMemory.MADV_POPULATE_READ);
  }

  /** Copies from sound memory, the last byte last. False at a fault. */
  public static boolean store(Memory fragile, long offset, Memory sound, long at, int length) {
    int last = length - 1;
    if (last > 0 && !storeInAnyOrder(fragile, offset, sound, at, last)) {
      return false;
    }
    VarHandle.releaseFence();
    return storeInAnyOrder(fragile, offset + last, sound, at + last, 1);
  }

  private static boolean storeInAnyOrder(
      Memory fragile, long offset, Memory sound, long at, int length) {
    long iovecs = describe(fragile.address() + offset, sound.address() + at, length);
    long copied = C.process_vm_readv(PID, iovecs, 1, iovecs + IOVEC_BYTES, 1);
    if (!isForbidden(copied) || !isWritable(fragile, offset, length)) {
      return copied == length;
    }
    fragile.copyFrom(offset, sound, at, length);
    return isWritable(fragile, offset, length);
  }

  /** Under a seccomp profile that forbids those calls, the JVM copies between two probes. */
  private static boolean isForbidden(long result) {
    return result == -1 && Errno.last() != Errno.EFAULT;
  }

  /** The fragile memory is the calls' local side, whose pages they do not pin. */
  private static long describe(long local, long remote, int length) {
    NativeStruct iovecs = NativeStruct.scratch();
    iovecs.bytes.putLong(0, local).putLong(8, length);
    iovecs.bytes.putLong(IOVEC_BYTES, remote).putLong(IOVEC_BYTES + 8, length);
    return iovecs.address;
  }

  private static boolean probe(Memory memory, long offset, int length, int advice) {
    long start = memory.address() + offset;
    long page = start & -PAGE_BYTES;
    return C.madvise(page, start + length - page, advice) == 0;
  }

  /** Only a buffer that has a file checks the range that it is to force. */
  private static boolean isMappedByTheJdk(ByteBuffer buffer) {
    try {
      ((MappedByteBuffer) buffer).force(-1, 0);
      return false;
    } catch (IndexOutOfBoundsException hasAFile) {
      return true;
    }
  }

  /** Native code can wrap a mapping of its own in a buffer. */
  private static boolean isAnonymous(long address) {
    try (RandomAccessFile pages = new RandomAccessFile("/proc/self/pagemap", "r")) {
      byte[] entry = new byte[Long.BYTES];
      pages.seek(address / PAGE_BYTES * Long.BYTES);
      pages.readFully(entry);
      long flags = Long.reverseBytes(ByteBuffer.wrap(entry).getLong());
      return (flags & (PAGE_IS_PRESENT | PAGE_IS_A_FILES)) == PAGE_IS_PRESENT;
    } catch (IOException unknown) {
      return false;
    }
  }
}
