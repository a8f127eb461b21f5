package io.mpxyd.protocol.mcm;

/** The numbers that belong to an {@link McmWcRx}. */
public final class RingWc {
  /** More than a WC has. */
  public static final int SLOT_BYTES = 128;

  static final int OPCODE_WRITE = 1;
  static final int WITH_IMMEDIATE = 2;

  /** READ_WRITE_TO_DONE, which upstream adds to the WR's flags. */
  static final int DELIVERED = 0x2000;

  private RingWc() {}
}
