package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** The bytes of an {@link Ending}. */
public final class McmEnding {
  public static final Layout LAYOUT = new Layout("mcm_ending", 10);
  public static final Field.Unsigned CAUSE = LAYOUT.u8("cause");
  public static final Field.Unsigned PARTIAL = LAYOUT.u8("partial");
  public static final Field.Unsigned PLACED = LAYOUT.u64("placed");

  private McmEnding() {}
}
