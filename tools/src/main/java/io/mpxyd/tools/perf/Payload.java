package io.mpxyd.tools.perf;

import io.mpxyd.tools.console.Failure;
import java.nio.ByteBuffer;

/**
 * Contents that depend on the message's number and on the position in it, so that a stale, repeated
 * or shifted message fails the check.
 */
final class Payload {
  private Payload() {}

  static void fill(ByteBuffer buffer, int length, long message) {
    int at = 0;
    for (; at <= length - Long.BYTES; at += Long.BYTES) {
      buffer.putLong(at, word(message, at));
    }
    for (; at < length; at++) {
      buffer.put(at, tail(message, at));
    }
  }

  static void check(ByteBuffer buffer, int length, long message) {
    int at = 0;
    for (; at <= length - Long.BYTES; at += Long.BYTES) {
      if (buffer.getLong(at) != word(message, at)) {
        throw wrong(message, at);
      }
    }
    for (; at < length; at++) {
      if (buffer.get(at) != tail(message, at)) {
        throw wrong(message, at);
      }
    }
  }

  private static long word(long message, int at) {
    return (message + 1) * 0x9e3779b97f4a7c15L + at * 0xd1b54a32d192ed03L;
  }

  // With a prime, a message differs from the one that had its buffer a power of two earlier.
  private static byte tail(long message, int at) {
    return (byte) (1 + Math.floorMod(message + at, 251));
  }

  private static Failure wrong(long message, int at) {
    return new Failure(
        "verification failed: message %d has wrong data near byte %d".formatted(message, at));
  }
}
