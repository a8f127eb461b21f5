package io.mpxyd.channel;

import com.kenai.jffi.LastError;
import java.io.IOException;

/** Error numbers, which x86-64 and AArch64 Linux share. */
public final class Errno {
  public static final int EPERM = 1;
  public static final int EINTR = 4;
  public static final int EAGAIN = 11;
  public static final int ENOMEM = 12;
  public static final int EACCES = 13;
  public static final int EFAULT = 14;
  public static final int EINVAL = 22;
  public static final int ENFILE = 23;
  public static final int EMFILE = 24;
  public static final int EFBIG = 27;
  public static final int EPIPE = 32;
  public static final int ENOSYS = 38;
  public static final int EAFNOSUPPORT = 97;
  public static final int ECONNRESET = 104;
  public static final int ETOOMANYREFS = 109;
  public static final int EINPROGRESS = 115;

  /** A system call's failure, for callers whose remedy depends on the errno. */
  public static final class Failure extends IOException {
    private static final long serialVersionUID = 1;

    public final int errno;

    public Failure(String action, int errno) {
      super(action + ": " + describe(errno));
      this.errno = errno;
    }
  }

  private Errno() {}

  /** The errno of this thread's last call. */
  public static int last() {
    return LastError.getInstance().get();
  }

  /** Whether the last call failed only because it has to be tried again. */
  public static boolean isTransient() {
    int errno = last();
    return errno == EAGAIN || errno == EINTR;
  }

  public static String describe(int errno) {
    return Libc.C.strerror(errno);
  }

  public static Failure failure(String action) {
    return new Failure(action, last());
  }

  /** Passes a call's result on, unless it is -1. */
  public static int check(int result, String action) throws Failure {
    if (result == -1) {
      throw failure(action);
    }
    return result;
  }
}
