package io.mpxyd.daemon.proxy.pair;

import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import java.util.Optional;

/** Why proxy-in turns a request down, and how each side is told. */
public enum Refusal {
  ACCESS_DENIED(Cause.ACCESS_DENIED, WcStatus.REMOTE_ACCESS),
  RECEIVE_TOO_SMALL(Cause.RECEIVE_TOO_SMALL, WcStatus.REMOTE_INVALID_REQUEST),
  MISALIGNED(Cause.MISALIGNED, WcStatus.REMOTE_INVALID_REQUEST),
  NOT_ENABLED(Cause.ACCESS_DENIED, WcStatus.REMOTE_INVALID_REQUEST),
  MEMORY_GONE(Cause.REGION_CLOSED, WcStatus.REMOTE_OPERATION),
  NO_SUCH_OPERATION(Cause.NOT_SUPPORTED, WcStatus.NOT_SUPPORTED),
  TOO_LONG(Cause.NOT_SUPPORTED, WcStatus.NOT_SUPPORTED);

  public final Cause cause;
  public final int status;

  Refusal(Cause cause, int status) {
    this.cause = cause;
    this.status = status;
  }

  public static Optional<Refusal> of(int status, int opcode) {
    return Optional.ofNullable(
        switch (status) {
          case WcStatus.REMOTE_ACCESS -> ACCESS_DENIED;
          case WcStatus.REMOTE_INVALID_REQUEST ->
              Opcode.isAtomic(opcode)
                  ? MISALIGNED
                  : Opcode.isSend(opcode) ? RECEIVE_TOO_SMALL : NOT_ENABLED;
          case WcStatus.REMOTE_OPERATION -> MEMORY_GONE;
          case Wc.UNSENDABLE -> opcode == Opcode.SEND ? TOO_LONG : NO_SUCH_OPERATION;
          default -> null;
        });
  }

  public String explainToSender(int length) {
    return switch (this) {
      case ACCESS_DENIED ->
          "the peer denied access: the key is wrong, closed or of another zone, or its grant does"
              + " not cover the range or the right. Use the handle of an open grant that does";
      case RECEIVE_TOO_SMALL ->
          "the peer's receive was too small for a message of %d bytes: have it post larger ones"
              .formatted(length);
      case MISALIGNED ->
          "the word of an atomic must lie at a multiple of 8 in the peer's region, and its queue pair must allow atomics";
      case NOT_ENABLED ->
          "the peer's queue pair does not allow the request: have it set its qp_access_flags";
      case NO_SUCH_OPERATION ->
          "READs, atomics and SENDs with an immediate are not supported by the peer, which speaks"
              + " upstream's MCM: use SENDs and WRITEs";
      case TOO_LONG ->
          ("a SEND of %d bytes is not supported by the peer, which takes each in one piece: use a"
                  + " WRITE, or raise max_message_mb on both sides")
              .formatted(length);
      case MEMORY_GONE ->
          "the peer no longer has the memory that the request needed: it has closed the region, or"
              + " a buffer that it registered has gone bad. Its own error says which";
    };
  }
}
