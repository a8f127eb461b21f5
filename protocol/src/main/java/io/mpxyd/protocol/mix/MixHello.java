package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.mcm.McmAddr;

/**
 * HELLO: each side's versions and capabilities. The request has the client's name; the response has
 * the address at which peers reach the daemon, with port 0 if there is none.
 */
public final class MixHello {
  public static final Layout LAYOUT = new Layout("mix_hello", 124);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned MIN_VER = LAYOUT.u8("min_ver");
  public static final Field.Unsigned MAX_VER = LAYOUT.u8("max_ver");
  public static final Field.Unsigned DAEMON_PORT = LAYOUT.u16("daemon_port");
  public static final Field.Unsigned CAPABILITIES = LAYOUT.u32("capabilities");
  public static final Field.Bytes DAEMON_IP = LAYOUT.bytes("daemon_ip", 16);
  public static final Field.Chars NAME = LAYOUT.chars("name", 64);

  /** In the response: what upstream peers connect to, or zeros if the daemon has no device. */
  public static final int VERBS_ADDR_AT = LAYOUT.nested("verbs_addr", McmAddr.LAYOUT);

  private MixHello() {}
}
