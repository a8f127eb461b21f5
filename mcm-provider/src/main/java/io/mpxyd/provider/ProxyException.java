package io.mpxyd.provider;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.SocketException;
import java.net.SocketTimeoutException;

/** Any failure of this library. The message names the cause and, where there is one, the remedy. */
public class ProxyException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final ErrorCode code;

  /** Creates one, as a mock may need to. */
  public ProxyException(ErrorCode code, String message) {
    super(message);
    this.code = code;
  }

  /** What went wrong, for programs. Codes are stable; messages may change. */
  public ErrorCode code() {
    return code;
  }

  /** The exception that a socket throws in its place, with this as its cause. */
  public IOException asIoException() {
    IOException thrown =
        switch (code) {
          case TIMED_OUT -> new SocketTimeoutException(getMessage());
          case INTERRUPTED -> new InterruptedIOException(getMessage());
          case IN_USE -> new BindException(getMessage());
          case NO_LISTENER, BACKLOG_FULL, REJECTED, UNREACHABLE, NO_DAEMON ->
              new ConnectException(getMessage());
          default -> new SocketException(getMessage());
        };
    thrown.initCause(this);
    return thrown;
  }
}
