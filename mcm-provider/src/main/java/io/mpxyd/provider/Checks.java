package io.mpxyd.provider;

import io.mpxyd.protocol.Limits;

/** Argument checks that the public types share. */
final class Checks {
  private Checks() {}

  static ProxyException invalid(String message) {
    return new ProxyException(ErrorCode.INVALID_ARGUMENT, message);
  }

  static ProxyException closed(String what) {
    return Failure.closed(what).exception();
  }

  static ProxyException interrupted() {
    return Failure.INTERRUPTED.exception();
  }

  static int inRange(String what, int value, int least, int most) {
    if (value < least || value > most) {
      throw invalid("the %s is %d, but must be from %d to %d".formatted(what, value, least, most));
    }
    return value;
  }

  static int depth(String what, int value) {
    return inRange(what, value, 1, Limits.MAX_DEPTH);
  }

  static byte[] privateData(byte[] bytes) {
    inRange("length of the private data", bytes.length, 0, Limits.MAX_PRIVATE_DATA_BYTES);
    return bytes.clone();
  }

  static void within(String what, long offset, long length, long size) {
    if (offset < 0 || length < 0 || offset > size - length) {
      throw invalid(
          "%d bytes at offset %d do not fit in the %s, which has %d bytes"
              .formatted(length, offset, what, size));
    }
  }
}
