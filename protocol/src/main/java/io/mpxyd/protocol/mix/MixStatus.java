package io.mpxyd.protocol.mix;

/** The statuses that the daemon puts in a header. */
public final class MixStatus {
  public static final int SUCCESS = 0;
  public static final int EFAULT = 1;
  public static final int ENOMEM = 2;
  public static final int EINVAL = 3;
  public static final int ENODEV = 5;
  public static final int ECONNRESET = 6;
  public static final int EADDRINUSE = 9;
  public static final int ENETUNREACH = 10;
  public static final int EAFNOSUPPORT = 12;
  public static final int EPERM = 13;

  private MixStatus() {}
}
