package io.mpxyd.channel;

import static io.mpxyd.channel.Libc.C;

/** An eventfd that is watched edge-triggered, and so never needs to be read. */
public final class EventFd {
  private static final NativeStruct ONE = new NativeStruct(Long.BYTES);

  static {
    ONE.bytes.putLong(0, 1);
  }

  private EventFd() {}

  public static int create() throws Errno.Failure {
    return Errno.check(C.eventfd(0, UnixSockets.NONBLOCK_CLOEXEC), "eventfd");
  }

  public static void ring(int fd) {
    C.write(fd, ONE.address, Long.BYTES);
  }
}
