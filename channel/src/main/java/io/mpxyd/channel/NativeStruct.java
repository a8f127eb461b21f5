package io.mpxyd.channel;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Room for a system call's structures, in the machine's byte order. */
public final class NativeStruct {
  private static final ThreadLocal<NativeStruct> SCRATCH =
      ThreadLocal.withInitial(() -> new NativeStruct(256));

  public final ByteBuffer bytes;
  public final long address;

  public NativeStruct(int size) {
    Memory memory = Memory.allocate(size);
    bytes = memory.slice(0, size).order(ByteOrder.nativeOrder());
    address = memory.address();
  }

  /** This thread's 256 bytes, for the length of one call. */
  public static NativeStruct scratch() {
    return SCRATCH.get();
  }
}
