package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** One buffer of a request. */
public final class MixSge {
  public static final Layout LAYOUT = new Layout("mix_sge", 16);
  public static final Field.Unsigned ADDR = LAYOUT.u64("addr");
  public static final Field.Unsigned LENGTH = LAYOUT.u32("length");
  public static final Field.Unsigned LKEY = LAYOUT.u32("lkey");

  private MixSge() {}
}
