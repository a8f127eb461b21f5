package io.mpxyd.provider;

import io.mpxyd.protocol.Text;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.mix.MixText;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A failure that is kept, to be thrown afresh by each call that meets it.
 *
 * @param privateData what came with a rejection
 */
record Failure(ErrorCode code, String text, ByteBuffer privateData) {
  static final Failure INTERRUPTED =
      new Failure(ErrorCode.INTERRUPTED, "the thread was interrupted while it waited");

  Failure(ErrorCode code, String text) {
    this(code, text, ByteBuffer.allocate(0));
  }

  static Failure closed(String what) {
    return new Failure(ErrorCode.CLOSED, "this " + what + " is closed");
  }

  /** From an ERROR_TEXT. */
  static Failure ofText(ByteBuffer message) {
    ErrorCode code =
        switch (MixHdr.STATUS.get(message)) {
          case MixStatus.ENOMEM -> ErrorCode.NO_RESOURCES;
          case MixStatus.EINVAL -> ErrorCode.INVALID_ARGUMENT;
          case MixStatus.EADDRINUSE -> ErrorCode.IN_USE;
          case MixStatus.EPERM -> ErrorCode.NOT_PERMITTED;
          case MixStatus.EAFNOSUPPORT, MixStatus.ENODEV -> ErrorCode.UNSUPPORTED;
          case MixStatus.ECONNRESET -> ErrorCode.DAEMON_LOST;
          default -> ErrorCode.PROTOCOL_ERROR;
        };
    return new Failure(code, Text.printable(MixText.TEXT.get(message, 0)));
  }

  /** From an ENDED. */
  static Failure ofEnd(ByteBuffer event) {
    return new Failure(
        codeOf(Cause.of(MixEnded.CAUSE.get(event))),
        Text.printable(MixEnded.TEXT.get(event, 0)),
        ByteBuffer.wrap(Arrays.copyOf(MixEnded.P_DATA.get(event, 0), MixEnded.P_SIZE.get(event))));
  }

  /** The same, with its subject named first. */
  Failure about(Object subject) {
    return new Failure(code, subject + ": " + text, privateData);
  }

  @SuppressWarnings("ByteBufferBackingArray") // It wraps the whole array.
  ProxyException exception() {
    return code == ErrorCode.REJECTED
        ? new RejectedException(text, privateData.array())
        : new ProxyException(code, text);
  }

  private static ErrorCode codeOf(Cause cause) {
    return switch (cause) {
      case CLOSED -> ErrorCode.DISCONNECTED;
      case ABORTED, CLOSE_TIMED_OUT, WITHDRAWN -> ErrorCode.ABORTED;
      case CLIENT_GONE, DAEMON_STOPPED, LINK_LOST, EVICTED -> ErrorCode.PEER_LOST;
      case PROTOCOL_ERROR, OTHER_KIND -> ErrorCode.PROTOCOL_ERROR;
      case ACCESS_DENIED -> ErrorCode.REMOTE_ACCESS_DENIED;
      case RECEIVE_TOO_SMALL -> ErrorCode.RECEIVE_TOO_SMALL;
      case MISALIGNED -> ErrorCode.MISALIGNED;
      case REGION_CLOSED -> ErrorCode.REGION_CLOSED;
      case REJECTED -> ErrorCode.REJECTED;
      case NO_LISTENER -> ErrorCode.NO_LISTENER;
      case BACKLOG_FULL -> ErrorCode.BACKLOG_FULL;
      case TIMED_OUT -> ErrorCode.TIMED_OUT;
      case UNREACHABLE -> ErrorCode.UNREACHABLE;
      case AUTHENTICATION_FAILED -> ErrorCode.AUTHENTICATION_FAILED;
      case NOT_PERMITTED, DRAINING -> ErrorCode.NOT_PERMITTED;
      case NO_COMMON_VERSION, NOT_SUPPORTED -> ErrorCode.UNSUPPORTED;
      case NO_RESOURCES -> ErrorCode.NO_RESOURCES;
    };
  }
}
