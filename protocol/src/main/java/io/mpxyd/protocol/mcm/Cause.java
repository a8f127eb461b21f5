package io.mpxyd.protocol.mcm;

import java.util.Arrays;

/** Why a connection ended or never stood. It travels in REJ_CM, DREQ and the ENDED event. */
public enum Cause {
  CLOSED(1),
  ABORTED(2),
  CLOSE_TIMED_OUT(3),
  CLIENT_GONE(4),
  DAEMON_STOPPED(5),
  LINK_LOST(6),
  PROTOCOL_ERROR(7),
  ACCESS_DENIED(8),
  RECEIVE_TOO_SMALL(9),
  MISALIGNED(10),
  REGION_CLOSED(11),
  REJECTED(12),
  NO_LISTENER(13),
  BACKLOG_FULL(14),
  TIMED_OUT(15),
  UNREACHABLE(16),
  AUTHENTICATION_FAILED(17),
  NOT_PERMITTED(18),
  NO_COMMON_VERSION(19),
  NO_RESOURCES(20),
  WITHDRAWN(21),
  NOT_SUPPORTED(22),
  EVICTED(31),
  DRAINING(32),
  OTHER_KIND(33);

  public final int code;

  Cause(int code) {
    this.code = code;
  }

  /** A cause that a later release has added counts as an abort. */
  public static Cause of(int code) {
    return Arrays.stream(values()).filter(cause -> cause.code == code).findAny().orElse(ABORTED);
  }
}
