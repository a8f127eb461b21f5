package io.mpxyd.protocol.link;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** A {@link LinkVerdict} and, unless it is a refusal, the sender's {@link Noise} message. */
public final class LinkProof {
  public static final Layout LAYOUT = new Layout("link_proof", 49);
  public static final Field.Unsigned VERDICT = LAYOUT.u8("verdict");
  public static final Field.Bytes NOISE = LAYOUT.bytes("noise", Noise.MESSAGE_BYTES);

  private LinkProof() {}
}
