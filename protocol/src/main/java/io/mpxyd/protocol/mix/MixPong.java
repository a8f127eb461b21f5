package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/**
 * PONG: the event that follows each successful PING or TRY_KEYS. The cause is 0 if the daemon
 * answered. The fabric is empty if no route to it was found.
 */
public final class MixPong {
  public static final Layout LAYOUT = new Layout("mix_pong", 512);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned ROUND_TRIP_NS = LAYOUT.u64("round_trip_ns");
  public static final Field.Unsigned CAUSE = LAYOUT.u8("cause");
  public static final Field.Chars FABRIC = LAYOUT.chars("fabric", 14);
  public static final Field.Unsigned ENCRYPTED = LAYOUT.u8("encrypted");
  public static final Field.Chars TEXT = LAYOUT.chars("text", 480);

  private MixPong() {}
}
