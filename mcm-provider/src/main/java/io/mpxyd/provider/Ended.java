package io.mpxyd.provider;

/** How one connection ended. */
record Ended(Failure failure) implements Disconnect {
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
    return failure.exception();
  }

  @Override
  public String toString() {
    return reason() + ": " + failure.text();
  }
}
