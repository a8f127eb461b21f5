package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;

/** The response to QUERY_DEVICE. */
public final class MixDeviceAttr {
  public static final Layout LAYOUT = new Layout("mix_device_attr", 345);
  public static final int HDR_AT = LAYOUT.nested("hdr", MixHdr.LAYOUT);
  public static final Field.Chars FW_VER = LAYOUT.chars("fw_ver", 64);
  public static final Field.Unsigned NODE_GUID = LAYOUT.u64("node_guid");
  public static final Field.Unsigned SYS_IMAGE_GUID = LAYOUT.u64("sys_image_guid");
  public static final Field.Unsigned MAX_MR_SIZE = LAYOUT.u64("max_mr_size");
  public static final Field.Unsigned PAGE_SIZE_CAP = LAYOUT.u64("page_size_cap");
  public static final Field.Unsigned MAX_QP = LAYOUT.u64("max_qp");
  public static final Field.Unsigned MAX_QP_WR = LAYOUT.u64("max_qp_wr");
  public static final Field.Unsigned DEVICE_CAP_FLAGS = LAYOUT.u64("device_cap_flags");
  public static final Field.Unsigned MAX_SGE = LAYOUT.u64("max_sge");
  public static final Field.Unsigned MAX_SGE_RD = LAYOUT.u64("max_sge_rd");
  public static final Field.Unsigned MAX_CQ = LAYOUT.u64("max_cq");
  public static final Field.Unsigned MAX_CQE = LAYOUT.u64("max_cqe");
  public static final Field.Unsigned MAX_MR = LAYOUT.u64("max_mr");
  public static final Field.Unsigned MAX_PD = LAYOUT.u64("max_pd");
  public static final Field.Unsigned MAX_QP_RD_ATOM = LAYOUT.u64("max_qp_rd_atom");
  public static final Field.Unsigned MAX_EE_RD_ATOM = LAYOUT.u64("max_ee_rd_atom");
  public static final Field.Unsigned MAX_RES_RD_ATOM = LAYOUT.u64("max_res_rd_atom");
  public static final Field.Unsigned MAX_QP_INIT_RD_ATOM = LAYOUT.u64("max_qp_init_rd_atom");
  public static final Field.Unsigned MAX_EE_INIT_RD_ATOM = LAYOUT.u64("max_ee_init_rd_atom");
  public static final Field.Unsigned MAX_EE = LAYOUT.u64("max_ee");
  public static final Field.Unsigned MAX_RDD = LAYOUT.u64("max_rdd");
  public static final Field.Unsigned MAX_MW = LAYOUT.u64("max_mw");
  public static final Field.Unsigned MAX_RAW_IPV6_QP = LAYOUT.u64("max_raw_ipv6_qp");
  public static final Field.Unsigned MAX_RAW_ETHY_QP = LAYOUT.u64("max_raw_ethy_qp");
  public static final Field.Unsigned MAX_MCAST_GRP = LAYOUT.u64("max_mcast_grp");
  public static final Field.Unsigned MAX_MCAST_QP_ATTACH = LAYOUT.u64("max_mcast_qp_attach");
  public static final Field.Unsigned MAX_TOTAL_MCAST_QP_ATTACH =
      LAYOUT.u64("max_total_mcast_qp_attach");
  public static final Field.Unsigned MAX_AH = LAYOUT.u64("max_ah");
  public static final Field.Unsigned MAX_FMR = LAYOUT.u64("max_fmr");
  public static final Field.Unsigned MAX_MAP_PER_FMR = LAYOUT.u64("max_map_per_fmr");
  public static final Field.Unsigned MAX_SRQ = LAYOUT.u64("max_srq");
  public static final Field.Unsigned MAX_SRQ_WR = LAYOUT.u64("max_srq_wr");
  public static final Field.Unsigned MAX_SRQ_SGE = LAYOUT.u64("max_srq_sge");
  public static final Field.Unsigned VENDOR_ID = LAYOUT.u32("vendor_id");
  public static final Field.Unsigned VENDOR_PART_ID = LAYOUT.u32("vendor_part_id");
  public static final Field.Unsigned HW_VER = LAYOUT.u32("hw_ver");
  public static final Field.Unsigned MAX_PKEYS = LAYOUT.u16("max_pkeys");
  public static final Field.Unsigned LOCAL_CA_ACK_DELAY = LAYOUT.u8("local_ca_ack_delay");
  public static final Field.Unsigned PHYS_PORT_CNT = LAYOUT.u8("phys_port_cnt");
  public static final Field.Unsigned ATOMIC_CAP = LAYOUT.u8("atomic_cap");

  private MixDeviceAttr() {}
}
