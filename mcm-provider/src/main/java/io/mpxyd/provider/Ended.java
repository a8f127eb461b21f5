package io.mpxyd.provider;

import io.mpxyd.protocol.Text;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.MixEnded;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** How one connection ended. */
final class Ended implements Disconnect {
  private final Failure failure;
  private final byte[] privateData;

  Ended(String connection, Failure why, byte[] privateData) {
    this.failure = new Failure(why.code(), connection + ": " + why.text());
    this.privateData = privateData;
  }

  static Ended of(String connection, ByteBuffer event) {
    Cause cause = Cause.of(MixEnded.CAUSE.get(event));
    return new Ended(
        connection,
        new Failure(codeOf(cause), Text.printable(MixEnded.TEXT.get(event, 0))),
        Arrays.copyOf(MixEnded.P_DATA.get(event, 0), MixEnded.P_SIZE.get(event)));
  }

  Failure failure() {
    return failure;
  }

  @Override
  public Reason reason() {
    return switch (failure.code()) {
      case DISCONNECTED -> Reason.ORDERLY;
      case PEER_LOST, DAEMON_LOST, UNREACHABLE, TIMED_OUT -> Reason.LOST;
      default -> Reason.ABORTED;
    };
  }

  @Override
  public ProxyException cause() {
    return failure.code() == ErrorCode.REJECTED
        ? new RejectedException(failure.text(), privateData)
        : failure.exception();
  }

  @Override
  public String toString() {
    return reason() + ": " + failure.text();
  }

  private static ErrorCode codeOf(Cause cause) {
    return switch (cause) {
      case CLOSED -> ErrorCode.DISCONNECTED;
      case ABORTED, CLOSE_TIMED_OUT, WITHDRAWN -> ErrorCode.ABORTED;
      case CLIENT_GONE, DAEMON_STOPPED, LINK_LOST -> ErrorCode.PEER_LOST;
      case PROTOCOL_ERROR -> ErrorCode.PROTOCOL_ERROR;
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
      case NOT_PERMITTED -> ErrorCode.NOT_PERMITTED;
      case NO_COMMON_VERSION, NOT_SUPPORTED -> ErrorCode.UNSUPPORTED;
      case NO_RESOURCES -> ErrorCode.NO_RESOURCES;
    };
  }
}
