package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** PAIR_MODIFY. The mask has the bits of {@link PairAttribute}. */
public final class MixPairState {
  public static final int RESET = 0;
  public static final int INIT = 1;
  public static final int RTR = 2;
  public static final int RTS = 3;
  public static final int SQD = 4;
  public static final int SQE = 5;
  public static final int ERR = 6;

  public static final Layout LAYOUT = new Layout("mix_pair_state", 51);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Unsigned QP_ID = LAYOUT.u32("qp_id");
  public static final Field.Unsigned MASK = LAYOUT.u32("mask");
  public static final Field.Unsigned TOKEN = LAYOUT.u32("token");
  public static final Field.Unsigned ACCESS = LAYOUT.u32("access");
  public static final Field.Unsigned DEST_NUMBER = LAYOUT.u32("dest_number");
  public static final Field.Unsigned DEST_LID = LAYOUT.u16("dest_lid");
  public static final Field.Bytes DEST_GID = LAYOUT.bytes("dest_gid", 16);
  public static final Field.Unsigned STATE = LAYOUT.u8("state");
  public static final Field.Unsigned TIMEOUT = LAYOUT.u8("timeout");
  public static final Field.Unsigned RETRY_CNT = LAYOUT.u8("retry_cnt");
  public static final Field.Unsigned RNR_RETRY = LAYOUT.u8("rnr_retry");
  public static final Field.Unsigned MIN_RNR_TIMER = LAYOUT.u8("min_rnr_timer");

  private MixPairState() {}
}
