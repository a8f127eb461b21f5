package io.mpxyd.daemon.proxy;

import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import java.util.Optional;

/** Why proxy-in turns a request down, and how each side is told. */
enum Refusal {
  ACCESS_DENIED(Cause.ACCESS_DENIED, WcStatus.REMOTE_ACCESS),
  RECEIVE_TOO_SMALL(Cause.RECEIVE_TOO_SMALL, WcStatus.REMOTE_INVALID_REQUEST),
  MISALIGNED(Cause.MISALIGNED, WcStatus.REMOTE_INVALID_REQUEST),
  RECEIVE_CLOSED(Cause.REGION_CLOSED, WcStatus.REMOTE_OPERATION);

  final Cause cause;
  final int status;

  Refusal(Cause cause, int status) {
    this.cause = cause;
    this.status = status;
  }

  static Optional<Refusal> of(int status, int opcode) {
    return Optional.ofNullable(
        switch (status) {
          case WcStatus.REMOTE_ACCESS -> ACCESS_DENIED;
          case WcStatus.REMOTE_INVALID_REQUEST ->
              Opcode.isAtomic(opcode) ? MISALIGNED : RECEIVE_TOO_SMALL;
          case WcStatus.REMOTE_OPERATION -> RECEIVE_CLOSED;
          default -> null;
        });
  }

  String explainToSender(int length) {
    return switch (this) {
      case ACCESS_DENIED ->
          "the peer denied access: the key is wrong, closed or of another zone, or its grant does"
              + " not cover the range or the right. Use the handle of an open grant that does";
      case RECEIVE_TOO_SMALL ->
          "the peer's receive was too small for a message of %d bytes: have it post larger ones"
              .formatted(length);
      case MISALIGNED -> "the word of an atomic must lie at a multiple of 8 in the peer's region";
      case RECEIVE_CLOSED -> "the peer closed the region of the receive that the message needed";
    };
  }
}
