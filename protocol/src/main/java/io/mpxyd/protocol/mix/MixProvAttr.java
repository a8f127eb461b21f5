package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** The daemon's settings, as a client sees them. */
public final class MixProvAttr {
  public static final Layout LAYOUT = new Layout("mix_prov_attr", 120);
  public static final Field.Unsigned MAX_MSG_SZ = LAYOUT.u32("max_msg_sz");
  public static final Field.Unsigned MAX_TX_DTOS = LAYOUT.u32("max_tx_dtos");
  public static final Field.Unsigned MAX_RX_DTOS = LAYOUT.u32("max_rx_dtos");
  public static final Field.Unsigned MAX_TX_POOL = LAYOUT.u32("max_tx_pool");
  public static final Field.Unsigned MAX_RX_POOL = LAYOUT.u32("max_rx_pool");
  public static final Field.Unsigned TX_SEGMENT_SZ = LAYOUT.u32("tx_segment_sz");
  public static final Field.Unsigned RX_SEGMENT_SZ = LAYOUT.u32("rx_segment_sz");
  public static final Field.Unsigned CM_RETRY = LAYOUT.u32("cm_retry");
  public static final Field.Unsigned CM_DISC_RETRY = LAYOUT.u32("cm_disc_retry");
  public static final Field.Unsigned CM_REP_TIME_MS = LAYOUT.u32("cm_rep_time_ms");
  public static final Field.Unsigned CM_RTU_TIME_MS = LAYOUT.u32("cm_rtu_time_ms");
  public static final Field.Unsigned CM_DREP_TIME_MS = LAYOUT.u32("cm_drep_time_ms");
  public static final Field.Unsigned LOG_LEVEL = LAYOUT.u32("log_level");
  public static final Field.Unsigned COUNTERS = LAYOUT.u32("counters");
  public static final int DEV_ATTR_AT = LAYOUT.nested("dev_attr", MixDevAttr.LAYOUT);
  public static final Field.Unsigned SYSTEM_GUID = LAYOUT.u64("system_guid");
  public static final Field.Unsigned GID_IDX = LAYOUT.u8("gid_idx");
  public static final Field.Unsigned CPU_MODEL = LAYOUT.u32("cpu_model");
  public static final Field.Unsigned CPU_FAMILY = LAYOUT.u32("cpu_family");
  public static final Field.Unsigned CAP = LAYOUT.u8("cap");
  public static final Field.Bytes RESV = LAYOUT.bytes("resv", 30);

  private MixProvAttr() {}
}
