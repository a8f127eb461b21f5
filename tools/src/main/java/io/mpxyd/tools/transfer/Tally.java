package io.mpxyd.tools.transfer;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** Counts, times and sums the bytes that pass. */
final class Tally {
  private final MessageDigest digest;
  private final long startedAt;
  private long bytes;

  Tally() {
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every Java has SHA-256", e);
    }
    startedAt = System.nanoTime();
  }

  void add(ByteBuffer chunk) {
    bytes += chunk.remaining();
    digest.update(chunk.duplicate());
  }

  long bytes() {
    return bytes;
  }

  Receipt finish() {
    return new Receipt(
        bytes, System.nanoTime() - startedAt, HexFormat.of().formatHex(digest.digest()));
  }
}
