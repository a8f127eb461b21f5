package io.mpxyd.tools.transfer;

import io.mpxyd.tools.console.Units;

/** What one side of a finished transfer counted and summed. */
public record Receipt(long bytes, long nanos, String sha256) {
  /** The size, the time and the bandwidth. */
  public String figures() {
    return "%d bytes in %.2f s, %s"
        .formatted(bytes, nanos / 1e9, Units.speed(Units.perSecond((double) bytes, nanos)));
  }
}
