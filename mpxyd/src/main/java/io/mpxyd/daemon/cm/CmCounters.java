package io.mpxyd.daemon.cm;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mcm.CmOp;

/** The counter for each CM message. */
final class CmCounters {
  private CmCounters() {}

  static Counter sent(CmOp op) {
    return switch (op) {
      case REQ -> Counter.MCM_CM_REQ_OUT;
      case REP -> Counter.MCM_CM_REP_OUT;
      case REJ_USER -> Counter.MCM_CM_REJ_USER_OUT;
      case REJ_CM -> Counter.MCM_CM_REJ_OUT;
      case RTU -> Counter.MCM_CM_RTU_OUT;
      case DREQ -> Counter.MCM_CM_DREQ_OUT;
      case DREP -> Counter.MCM_CM_DREP_OUT;
    };
  }

  static Counter received(CmOp op) {
    return switch (op) {
      case REQ -> Counter.MCM_CM_REQ_IN;
      case REP -> Counter.MCM_CM_REP_IN;
      case REJ_USER -> Counter.MCM_CM_REJ_USER_IN;
      case REJ_CM -> Counter.MCM_CM_REJ_IN;
      case RTU -> Counter.MCM_CM_RTU_IN;
      case DREQ -> Counter.MCM_CM_DREQ_IN;
      case DREP -> Counter.MCM_CM_DREP_IN;
    };
  }
}
