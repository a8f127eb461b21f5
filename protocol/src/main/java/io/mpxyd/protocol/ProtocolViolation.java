package io.mpxyd.protocol;

/** The other party broke a rule. It ends that client or that link, and nothing else. */
public final class ProtocolViolation extends RuntimeException {
  private static final long serialVersionUID = 1;

  public ProtocolViolation(String message) {
    super(message, null, false, false);
  }
}
