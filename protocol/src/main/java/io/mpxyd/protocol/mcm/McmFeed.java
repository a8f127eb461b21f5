package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** The private data of a REQ for port 0, by which a client's datagrams ask for a way in. */
public final class McmFeed {
  /** The target of its numbers, which no pair has. */
  public static final int TARGET = 1;

  public static final Layout LAYOUT = new Layout("mcm_feed", 27);
  public static final int NUMBERS_AT = LAYOUT.nested("numbers", McmNumbers.LAYOUT);
  public static final Field.Unsigned LID = LAYOUT.u16("lid");
  public static final Field.Bytes GID = LAYOUT.bytes("gid", 16);

  private McmFeed() {}
}
