package io.mpxyd.provider;

import io.mpxyd.protocol.Text;
import io.mpxyd.protocol.mix.MixStatus;

/** A failure that is kept, to be thrown afresh by each call that meets it. */
record Failure(ErrorCode code, String text) {
  static Failure of(ProxyException exception) {
    return new Failure(exception.code(), String.valueOf(exception.getMessage()));
  }

  static Failure ofStatus(int status, String text) {
    ErrorCode code =
        switch (status) {
          case MixStatus.ENOMEM -> ErrorCode.NO_RESOURCES;
          case MixStatus.EINVAL -> ErrorCode.INVALID_ARGUMENT;
          case MixStatus.EADDRINUSE -> ErrorCode.IN_USE;
          case MixStatus.EPERM -> ErrorCode.NOT_PERMITTED;
          case MixStatus.EAFNOSUPPORT, MixStatus.ENODEV -> ErrorCode.UNSUPPORTED;
          case MixStatus.ECONNRESET -> ErrorCode.DAEMON_LOST;
          default -> ErrorCode.PROTOCOL_ERROR;
        };
    return new Failure(code, Text.printable(text));
  }

  ProxyException exception() {
    return new ProxyException(code, text);
  }
}
