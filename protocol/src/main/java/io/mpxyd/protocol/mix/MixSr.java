package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.mcm.MixSge;
import io.mpxyd.protocol.mcm.MixWr;
import java.nio.ByteBuffer;

/** SEND and RECV on the socket. */
public final class MixSr {
  public static final Layout LAYOUT = new Layout("mix_sr", 144);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned QP_CTX = LAYOUT.u64("qp_ctx");
  public static final Field.Unsigned QP_ID = LAYOUT.u32("qp_id");
  public static final Field.Unsigned LEN = LAYOUT.u32("len");
  public static final int WR_AT = LAYOUT.nested("wr", MixWr.LAYOUT);
  public static final int SGE_AT = LAYOUT.array("sge", MixSge.LAYOUT, 4);

  /** The header's flag for a SEND whose payload follows it. */
  public static final int INLINE = 0x10;

  private MixSr() {}

  public static boolean isInline(ByteBuffer request) {
    return MixHdr.OP.get(request) == MixOp.SEND.code && (MixHdr.FLAGS.get(request) & INLINE) != 0;
  }
}
