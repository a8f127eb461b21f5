package io.mpxyd.daemon.engine.ibverbs;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.Errno;
import io.mpxyd.daemon.fabric.verbs.device.DeviceException;

/** Puts the library's failures into words. */
final class Refusals {
  private static final int EPERM = 1;
  private static final int ENOMEM = 12;
  private static final int RLIMIT_MEMLOCK = 8;

  private Refusals() {}

  static void check(int result, String action) throws DeviceException {
    if (result != 0) {
      throw of(action, result);
    }
  }

  /** The result is an errno, or negative if the errno is this thread's last. */
  static DeviceException of(String action, int result) {
    int errno = result < 0 ? Errno.last() : result;
    String text = "cannot " + action + ": " + describe(errno);
    long[] lockable = new long[2];
    // Queues are pinned too. The kernel says EPERM if the limit is 0, and ENOMEM past any other.
    if (C.getrlimit(RLIMIT_MEMLOCK, lockable) == 0
        && lockable[0] >= 0
        && errno == (lockable[0] == 0 ? EPERM : ENOMEM)) {
      text +=
          ". The daemon may lock only %s KiB: raise RLIMIT_MEMLOCK, with LimitMEMLOCK=infinity (systemd), --ulimit memlock=-1 (Docker) or ulimit -l"
              .formatted(lockable[0] >> 10);
    }
    return new DeviceException(text);
  }

  static String describe(int result) {
    return Errno.describe(result < 0 ? Errno.last() : result);
  }
}
