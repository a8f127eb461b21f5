package io.mpxyd.channel;

import static io.mpxyd.channel.Libc.C;

/** Sleeping and waking on a word of memory that two processes share. */
public final class Futex {
  /** {@link NativeCalls} admits only x86-64 and AArch64. */
  private static final long SYS_FUTEX = System.getProperty("os.arch").equals("amd64") ? 202 : 98;

  private static final int WAIT = 0;
  private static final int WAKE = 1;
  private static final long NANOS_PER_SECOND = 1_000_000_000;

  private Futex() {}

  /** Sleeps if the word still has that value. May return early, and ignores interrupts. */
  public static void await(long address, int expected, long timeoutNanos) {
    NativeStruct timespec = NativeStruct.scratch();
    timespec.bytes.putLong(0, timeoutNanos / NANOS_PER_SECOND);
    timespec.bytes.putLong(8, timeoutNanos % NANOS_PER_SECOND);
    C.syscall(SYS_FUTEX, address, WAIT, expected, timespec.address);
  }

  public static void wakeAll(long address) {
    C.syscall(SYS_FUTEX, address, WAKE, Integer.MAX_VALUE, 0);
  }
}
