package io.mpxyd.provider;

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
}
