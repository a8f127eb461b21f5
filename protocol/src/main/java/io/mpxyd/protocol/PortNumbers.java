package io.mpxyd.protocol;

/** One number for a port of either space: 1 to 65535, or {@link #DATAGRAM} more. */
public final class PortNumbers {
  public static final int DATAGRAM = 1 << 16;

  private PortNumbers() {}

  public static boolean isDatagram(long port) {
    return port >= DATAGRAM;
  }

  /** Its number within its space. */
  public static int within(long port) {
    return (int) (port % DATAGRAM);
  }

  public static String format(long port) {
    return within(port) + (isDatagram(port) ? "/udp" : "");
  }
}
