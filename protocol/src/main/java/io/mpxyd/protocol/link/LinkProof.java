package io.mpxyd.protocol.link;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/**
 * A {@link LinkVerdict} and, unless it is a refusal, the HMAC-SHA256 that proves the sender's key.
 */
public final class LinkProof {
  public static final Layout LAYOUT = new Layout("link_proof", 33);
  public static final Field.Unsigned VERDICT = LAYOUT.u8("verdict");
  public static final Field.Bytes MAC = LAYOUT.bytes("mac", 32);

  private LinkProof() {}
}
