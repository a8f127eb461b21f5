package io.mpxyd.tools.console;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** A failure on its way to the peer, so that both users learn the cause. */
public final class Complaint {
  private Complaint() {}

  /** Keeps the end of a long message, because the reason follows the path. */
  public static byte[] encode(RuntimeException failure, int mostBytes) {
    byte[] text = String.valueOf(failure.getMessage()).getBytes(StandardCharsets.UTF_8);
    return Arrays.copyOfRange(text, Math.max(0, text.length - mostBytes), text.length);
  }

  public static Failure from(String peer, String text) {
    return new Failure(peer + " gave up: " + text);
  }
}
