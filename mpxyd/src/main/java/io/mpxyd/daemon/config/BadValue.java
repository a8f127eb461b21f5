package io.mpxyd.daemon.config;

/** A value that cannot be used. The message says why; whoever catches it adds where. */
final class BadValue extends RuntimeException {
  private static final long serialVersionUID = 1;

  BadValue(String reason) {
    super(reason);
  }
}
