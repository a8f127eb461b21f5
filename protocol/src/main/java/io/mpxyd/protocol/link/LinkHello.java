package io.mpxyd.protocol.link;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/**
 * What each side sends first, with the first address at which it listens. The dialler names the
 * address that it dialled, and the listener which of its rails that is, from 0, and where the dial
 * came from.
 */
public final class LinkHello {
  /** A feature: the daemon has an RDMA device. */
  public static final int HAS_VERBS = 1;

  /** A feature: the daemon agrees to a link in clear. Unless both do, it is encrypted. */
  public static final int ALLOWS_CLEAR = 2;

  /** A feature: the daemon takes the frame ANNEX. */
  public static final int TAKES_ANNEX = 256;

  /** A feature: the daemon carries streams. */
  public static final int CARRIES_STREAMS = 512;

  public static final Layout LAYOUT = new Layout("link_hello", 77);
  public static final Field.Unsigned MAGIC = LAYOUT.u32("magic");
  public static final Field.Unsigned MIN_VER = LAYOUT.u16("min_ver");
  public static final Field.Unsigned MAX_VER = LAYOUT.u16("max_ver");
  public static final Field.Unsigned FEATURES = LAYOUT.u32("features");
  public static final Field.Unsigned INCARNATION = LAYOUT.u64("incarnation");
  public static final Field.Bytes NONCE = LAYOUT.bytes("nonce", 16);
  public static final Field.Unsigned KEY = LAYOUT.u32("key");
  public static final Field.Bytes DIALLED_IP = LAYOUT.bytes("dialled_ip", 16);
  public static final Field.Unsigned DIALLED_PORT = LAYOUT.u16("dialled_port");
  public static final Field.Bytes OWN_IP = LAYOUT.bytes("own_ip", 16);
  public static final Field.Unsigned OWN_PORT = LAYOUT.u16("own_port");
  public static final Field.Unsigned RAIL = LAYOUT.u8("rail");

  private LinkHello() {}
}
