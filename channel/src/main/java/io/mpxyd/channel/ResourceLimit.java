package io.mpxyd.channel;

import static io.mpxyd.channel.Libc.C;

/** The limits of a process that can stop it from making memory, descriptors or threads. */
public enum ResourceLimit {
  FILE_SIZE(1, "ulimit -f (LimitFSIZE)"),
  DATA(2, "ulimit -d (LimitDATA)"),
  THREADS(6, "ulimit -u (LimitNPROC)"),
  OPEN_FILES(7, "ulimit -n (LimitNOFILE)"),
  LOCKED_MEMORY(8, "ulimit -l (LimitMEMLOCK)"),
  ADDRESS_SPACE(9, "ulimit -v (LimitAS)");

  public static final long NONE = Long.MAX_VALUE;

  /** What a shell and systemd call it. */
  public final String setting;

  private final int resource;

  ResourceLimit(int resource, String setting) {
    this.resource = resource;
    this.setting = setting;
  }

  /** In bytes or as a count, or {@link #NONE}. */
  public long value() {
    long[] softAndHard = new long[2];
    return C.getrlimit(resource, softAndHard) != 0 || softAndHard[0] < 0 ? NONE : softAndHard[0];
  }
}
