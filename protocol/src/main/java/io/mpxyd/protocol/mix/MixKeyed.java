package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** KEY_REGISTER, with verbs' access flags. */
public final class MixKeyed {
  public static final int LOCAL_WRITE = 1;
  public static final int REMOTE_WRITE = 2;
  public static final int REMOTE_READ = 4;
  public static final int REMOTE_ATOMIC = 8;
  public static final int FIRST_KEY = 1 << 30;

  public static final Layout LAYOUT = new Layout("mix_keyed", 48);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned ZONE = LAYOUT.u64("zone");
  public static final Field.Unsigned ADDRESS = LAYOUT.u64("address");
  public static final Field.Unsigned LENGTH = LAYOUT.u64("length");
  public static final Field.Unsigned IOVA = LAYOUT.u64("iova");
  public static final Field.Unsigned ACCESS = LAYOUT.u32("access");
  public static final Field.Unsigned KEY = LAYOUT.u32("key");

  private MixKeyed() {}

  /** The rights, as a grant has them, that those flags give a peer. */
  public static int rightsOf(int access) {
    return ((access & REMOTE_READ) == 0 ? 0 : Mix.RIGHT_READ)
        | ((access & REMOTE_WRITE) == 0 ? 0 : Mix.RIGHT_WRITE)
        | ((access & REMOTE_ATOMIC) == 0 ? 0 : Mix.RIGHT_ATOMIC);
  }
}
