package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** The immediate word in wire order. {@link ImmediateWord} does its arithmetic. */
public final class WrcIdata {
  public static final Layout LAYOUT = new Layout("wrc_idata", 4);
  public static final Field.Unsigned FLAGS = LAYOUT.u8("flags");
  public static final Field.Unsigned TYPE = LAYOUT.u8("type");
  public static final Field.Unsigned ID = LAYOUT.u16("id");

  private WrcIdata() {}
}
