package io.mpxyd.disni;

import com.kenai.jffi.MemoryIO;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import jnr.ffi.LibraryLoader;
import jnr.ffi.Pointer;
import org.jspecify.annotations.Nullable;

/**
 * Reads inline bytes, which a program names by address alone. The kernel does it, because the JVM
 * would crash at a wrong address, and would notice too late that a mapped file has been cut short.
 */
public final class ProgramMemory {
  private static final int EFAULT = 14;
  private static final int IOVEC_BYTES = 16;
  private static final int DATA_AT = 2 * IOVEC_BYTES;
  private static final int PID = (int) ProcessHandle.current().pid();
  private static final Kernel KERNEL = LibraryLoader.create(Kernel.class).load("c");

  /** Public for jnr-ffi, which corrupts the last of six primitive arguments. */
  public interface Kernel {
    long process_vm_readv(
        int pid,
        long local,
        long localCount,
        long remote,
        long remoteCount,
        @Nullable Pointer flags);
  }

  private static final ThreadLocal<ProgramMemory> OWN = ThreadLocal.withInitial(ProgramMemory::new);

  private final ByteBuffer bytes =
      ByteBuffer.allocateDirect(DATA_AT + QueuePair.MAX_INLINE_BYTES)
          .order(ByteOrder.nativeOrder());
  private final long start = MemoryIO.getInstance().getDirectBufferAddress(bytes);

  private ProgramMemory() {}

  /** False if that memory cannot be read. */
  static boolean read(long address, byte[] target, int at, int length) {
    ProgramMemory own = OWN.get();
    own.bytes.putLong(0, own.start + DATA_AT).putLong(8, length);
    own.bytes.putLong(IOVEC_BYTES, address).putLong(IOVEC_BYTES + 8, length);
    long copied = KERNEL.process_vm_readv(PID, own.start, 1, own.start + IOVEC_BYTES, 1, null);
    if (copied == -1 && jnr.ffi.Runtime.getRuntime(KERNEL).getLastError() != EFAULT) {
      // A seccomp profile forbids the call.
      MemoryIO.getInstance().getByteArray(address, target, at, length);
      return true;
    }
    own.bytes.get(DATA_AT, target, at, length);
    return copied == length;
  }
}
