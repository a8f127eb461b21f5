package io.mpxyd.daemon.engine.ibverbs;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.Errno;
import io.mpxyd.daemon.device.DeviceException;

/** Puts the library's failures into words. */
final class Refusals {
  private static final int EPERM = 1;
  private static final int ENOENT = 2;
  private static final int EIO = 5;
  private static final int ENOMEM = 12;
  private static final int ENODEV = 19;
  private static final int EMFILE = 24;
  private static final int ENOSPC = 28;
  private static final int ENETUNREACH = 101;
  private static final int ETIMEDOUT = 110;
  private static final int EHOSTUNREACH = 113;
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
    boolean shortage =
        errno == ENOMEM || errno == ENOSPC || errno == Errno.EAGAIN || errno == Errno.EINVAL;
    return new DeviceException(
        "cannot " + action + ": " + describe(errno) + remedy(errno), shortage);
  }

  /** After ibv_open_device has failed. */
  static DeviceException ofOpening() {
    int errno = Errno.last();
    String remedy =
        switch (errno) {
          case Errno.EACCES -> ". Let this user read and write the files there";
          case ENOENT, EPERM ->
              ". Let this process have it: --device (Docker), or no PrivateDevices (systemd)";
          default -> remedy(errno);
        };
    return new DeviceException(
        "cannot open its file in /dev/infiniband: " + describe(errno) + remedy);
  }

  private static String remedy(int errno) {
    return switch (errno) {
      case EPERM, ENOMEM -> remedyForPinning(errno);
      case ETIMEDOUT, EHOSTUNREACH ->
          ". Nothing answers there: check the peer's port, and the network between the two";
      case ENETUNREACH -> ". Add a route from this port, or name another in verbs_device";
      case EMFILE -> ". Raise LimitNOFILE (systemd) or ulimit -n";
      case EIO, ENODEV -> ". The device has failed or was removed: see the kernel's log";
      default -> "";
    };
  }

  /** Queues are pinned too. The kernel says EPERM if the limit is 0, and ENOMEM past any other. */
  private static String remedyForPinning(int errno) {
    long[] lockable = new long[2];
    if (C.getrlimit(RLIMIT_MEMLOCK, lockable) != 0
        || lockable[0] < 0
        || errno != (lockable[0] == 0 ? EPERM : ENOMEM)) {
      return "";
    }
    return ". The daemon may lock only %s KiB: raise RLIMIT_MEMLOCK, with LimitMEMLOCK=infinity (systemd), --ulimit memlock=-1 (Docker) or ulimit -l"
        .formatted(lockable[0] >> 10);
  }

  static String describe(int result) {
    return Errno.describe(result < 0 ? Errno.last() : result);
  }
}
