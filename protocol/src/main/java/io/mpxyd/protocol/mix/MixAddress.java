package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** QUERY_ADDRESS and ADDRESS_FIND. */
public final class MixAddress {
  public static final Layout LAYOUT = new Layout("mix_address", 26);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned LID = LAYOUT.u16("lid");
  public static final Field.Bytes GID = LAYOUT.bytes("gid", 16);

  private MixAddress() {}
}
