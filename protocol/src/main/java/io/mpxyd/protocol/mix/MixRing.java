package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** Where a ring lies in one of the client's regions, and its bit in the ready map. */
public final class MixRing {
  public static final Layout LAYOUT = new Layout("mix_ring", 20);
  public static final Field.Unsigned REGION_ID = LAYOUT.u32("region_id");
  public static final Field.Unsigned SLOTS = LAYOUT.u32("slots");
  public static final Field.Unsigned OFFSET = LAYOUT.u64("offset");
  public static final Field.Unsigned READY_BIT = LAYOUT.u32("ready_bit");

  private MixRing() {}
}
