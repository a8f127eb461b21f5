package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** RING_CQ_CREATE and SRQ_CREATE, whose response has the id, and COPY_RING_OPEN. */
public final class MixQueue {
  public static final Layout LAYOUT = new Layout("mix_queue", 32);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final int RING_AT = LAYOUT.nested("ring", MixRing.LAYOUT);
  public static final Field.Unsigned ID = LAYOUT.u32("id");

  private MixQueue() {}
}
