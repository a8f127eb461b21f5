package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** MMAP_ALLOC and MMAP_FREE. */
public final class MixMmapAddr {
  public static final Layout LAYOUT = new Layout("mix_mmap_addr", 16);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned ADDR = LAYOUT.u64("addr");

  private MixMmapAddr() {}
}
