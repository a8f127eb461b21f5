package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** NOTIFIER_KEY gives a session's key, with which NOTIFIER_OPEN joins a connection to it. */
public final class MixNotifier {
  public static final Layout LAYOUT = new Layout("mix_notifier", 20);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned ID = LAYOUT.u32("id");
  public static final Field.Unsigned KEY = LAYOUT.u64("key");

  private MixNotifier() {}
}
