package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** The private data of a REQ for port 0, by which one numbered pair asks for another. */
public final class McmNumbers {
  public static final Layout LAYOUT = new Layout("mcm_numbers", 9);
  public static final Field.Unsigned SOURCE = LAYOUT.u32("source");
  public static final Field.Unsigned TARGET = LAYOUT.u32("target");
  public static final Field.Unsigned ANY_USER = LAYOUT.u8("any_user");

  private McmNumbers() {}
}
