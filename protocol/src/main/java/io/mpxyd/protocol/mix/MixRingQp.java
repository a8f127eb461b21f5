package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** RING_QP_CREATE. The token comes back in completions. With an srq_id, recv_ring is unused. */
public final class MixRingQp {
  public static final Layout LAYOUT = new Layout("mix_ring_qp", 72);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned ZONE = LAYOUT.u64("zone");
  public static final Field.Unsigned CQ_ID = LAYOUT.u32("cq_id");
  public static final Field.Unsigned SRQ_ID = LAYOUT.u32("srq_id");
  public static final Field.Unsigned TOKEN = LAYOUT.u32("token");
  public static final int SEND_RING_AT = LAYOUT.nested("send_ring", MixRing.LAYOUT);
  public static final int RECV_RING_AT = LAYOUT.nested("recv_ring", MixRing.LAYOUT);
  public static final Field.Unsigned QP_ID = LAYOUT.u32("qp_id");

  private MixRingQp() {}
}
