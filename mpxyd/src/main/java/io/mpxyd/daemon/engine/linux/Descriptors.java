package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;

import java.io.File;
import java.io.IOException;

/**
 * Keeps the last of the process's descriptors from newcomers. The kernel always gives out the
 * lowest free number, so a new descriptor's number says that all below it are in use.
 */
public final class Descriptors {
  /**
   * One recvmsg can bring 253. With no room the kernel closes them in that call, which can block.
   */
  private static final int SPARE_FOR_RECEIVING = 253 + Workers.MAX_HELD_DESCRIPTORS;

  private static final int SPARE_FOR_LINKS = 256;
  private static final int RLIMIT_NOFILE = 7;
  private static final int F_DUPFD_CLOEXEC = 1030;
  private static final long LIMIT = ProcessLimits.softLimit(RLIMIT_NOFILE);
  private static final long END_FOR_CLIENTS =
      Math.max(LIMIT - SPARE_FOR_RECEIVING - SPARE_FOR_LINKS, LIMIT / 3);

  public static final String RUN_OUT =
      "the daemon has no descriptors to spare: raise its open-file limit (LimitNOFILE, or ulimit -n)";

  private Descriptors() {}

  /** Whether a client may keep this new descriptor. */
  public static boolean suitsClient(int fd) {
    return fd < END_FOR_CLIENTS;
  }

  /** How many more would suit clients. */
  static long forClients() {
    String[] open = new File("/proc/self/fd").list();
    return Math.max(END_FOR_CLIENTS - (open == null ? 0 : open.length), END_FOR_CLIENTS / 2);
  }

  /**
   * Fails unless a socket may be opened or accepted now. Any open descriptor serves as the probe.
   */
  static void requireRoom(int probe) throws IOException {
    int next = C.fcntl(probe, F_DUPFD_CLOEXEC, 0);
    if (next >= 0) {
      C.close(next);
    }
    if (next < 0 || next >= Math.max(LIMIT - SPARE_FOR_RECEIVING, LIMIT / 2)) {
      throw new IOException(RUN_OUT);
    }
  }
}
