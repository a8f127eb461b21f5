package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** PAIR_CREATE and DATAGRAM_PAIR_CREATE. */
public final class MixPair {
  public static final Layout LAYOUT = new Layout("mix_pair", 80);
  public static final int QP_AT = LAYOUT.nested("qp", MixRingQp.LAYOUT);
  public static final Field.Unsigned RECV_CQ_ID = LAYOUT.u32("recv_cq_id");
  public static final Field.Unsigned NUMBER = LAYOUT.u32("number");

  private MixPair() {}
}
