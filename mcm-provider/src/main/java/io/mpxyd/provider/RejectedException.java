package io.mpxyd.provider;

/** The listening program refused a connection. The code is {@link ErrorCode#REJECTED}. */
public final class RejectedException extends ProxyException {
  private static final long serialVersionUID = 1;

  private final byte[] privateData;

  /** Creates one, as a mock may need to. */
  public RejectedException(String message, byte[] privateData) {
    super(ErrorCode.REJECTED, message);
    this.privateData = privateData.clone();
  }

  /** A copy of the 0 to 64 bytes that came with the refusal. */
  public byte[] privateData() {
    return privateData.clone();
  }
}
