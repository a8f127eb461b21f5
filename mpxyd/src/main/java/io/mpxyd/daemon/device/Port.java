package io.mpxyd.daemon.device;

/**
 * A port's state and address.
 *
 * @param ethernet whether this is RoCE, where the LID is 0 and every path needs a GID
 * @param global whether its packets need a global route header, and so the peer's GID
 * @param mtu the active one, as verbs and MCM number it: 1 is 256 bytes and 5 is 4096
 */
public record Port(boolean active, boolean ethernet, boolean global, int lid, Gid gid, int mtu) {
  public Path path() {
    return new Path(lid, gid);
  }

  public String remedyIfDown() {
    return "check its cable and its " + (ethernet ? "network interface" : "subnet manager");
  }

  public static int mtuBytes(int mtu) {
    return 128 << mtu;
  }
}
