package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/**
 * STAT_PAGE: the event that follows each successful STAT, with whole rows of a snapshot. The req_id
 * of STAT is FIRST for a new snapshot, and NEXT for more of it. STAT needs no IA_OPEN.
 */
public final class MixStatPage {
  public static final int FIRST = 0;
  public static final int NEXT = 1;

  public static final Layout LAYOUT = new Layout("mix_stat_page", Mix.MAX_MESSAGE_BYTES);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned MORE = LAYOUT.u16("more");
  public static final Field.Unsigned SIZE = LAYOUT.u16("size");
  public static final Field.Bytes ROWS = LAYOUT.bytes("rows", 4084);

  private MixStatPage() {}
}
