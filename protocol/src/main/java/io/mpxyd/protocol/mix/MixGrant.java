package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** GRANT_OPEN. Peers call the first byte address; the response has the key. */
public final class MixGrant {
  public static final Layout LAYOUT = new Layout("mix_grant", 52);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned ZONE = LAYOUT.u64("zone");
  public static final Field.Unsigned REGION_ID = LAYOUT.u32("region_id");
  public static final Field.Unsigned RIGHTS = LAYOUT.u32("rights");
  public static final Field.Unsigned OFFSET = LAYOUT.u64("offset");
  public static final Field.Unsigned LENGTH = LAYOUT.u64("length");
  public static final Field.Unsigned ADDRESS = LAYOUT.u64("address");
  public static final Field.Unsigned KEY = LAYOUT.u32("key");

  private MixGrant() {}
}
