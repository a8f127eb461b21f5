package io.mpxyd.protocol.mcm;

import java.util.Arrays;
import java.util.Optional;

/** The connection manager's messages. */
public enum CmOp {
  REQ(1),
  REP(2),
  REJ_USER(3),
  REJ_CM(4),
  RTU(5),
  DREQ(6),
  DREP(7);

  public final int code;

  CmOp(int code) {
    this.code = code;
  }

  public static Optional<CmOp> of(int code) {
    return Arrays.stream(values()).filter(op -> op.code == code).findAny();
  }
}
