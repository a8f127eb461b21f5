package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** PING: one round trip to a daemon, or to this one if daemon_port is 0. It needs no IA_OPEN. */
public final class MixPing {
  public static final Layout LAYOUT = new Layout("mix_ping", 30);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned TIMEOUT_MS = LAYOUT.u32("timeout_ms");
  public static final Field.Bytes DAEMON_IP = LAYOUT.bytes("daemon_ip", 16);
  public static final Field.Unsigned DAEMON_PORT = LAYOUT.u16("daemon_port");

  private MixPing() {}
}
