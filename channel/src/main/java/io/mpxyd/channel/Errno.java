package io.mpxyd.channel;

import java.io.IOException;

/** Error numbers, which x86-64 and AArch64 Linux share. */
public final class Errno {
  public static final int EINTR = 4;
  public static final int EAGAIN = 11;
  public static final int EACCES = 13;
  public static final int EINVAL = 22;
  public static final int EINPROGRESS = 115;

  private static final jnr.ffi.Runtime RUNTIME = jnr.ffi.Runtime.getRuntime(Libc.C);

  private Errno() {}

  /** The errno of this thread's last call. */
  public static int last() {
    return RUNTIME.getLastError();
  }

  /** Whether the last call failed only because it has to be tried again. */
  public static boolean isTransient() {
    int errno = last();
    return errno == EAGAIN || errno == EINTR;
  }

  public static String describe(int errno) {
    return Libc.C.strerror(errno);
  }

  public static IOException failure(String action) {
    return new IOException(action + ": " + describe(last()));
  }

  /** Passes a call's result on, unless it is -1. */
  public static int check(int result, String action) throws IOException {
    if (result == -1) {
      throw failure(action);
    }
    return result;
  }
}
