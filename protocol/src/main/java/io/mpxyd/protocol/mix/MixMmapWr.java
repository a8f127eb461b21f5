package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** A slot of the ring that MMAP_ALLOC gives. */
public final class MixMmapWr {
  public static final Layout LAYOUT = new Layout("mix_mmap_wr", 448);
  public static final int MSG_AT = LAYOUT.nested("msg", MixSr.LAYOUT);
  public static final Field.Bytes INLINE_DATA = LAYOUT.bytes("inline_data", 256);
  public static final Field.Unsigned FLAGS = LAYOUT.u32("flags");
  public static final Field.Bytes TPAD = LAYOUT.bytes("tpad", 44);

  private MixMmapWr() {}
}
