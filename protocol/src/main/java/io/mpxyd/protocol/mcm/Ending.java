package io.mpxyd.protocol.mcm;

import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * The private data of a DREQ or a REJ_CM between our daemons. It tells the other side exactly which
 * of its requests took effect, whatever became of the last WCs.
 *
 * @param placed how many WRs the sender has placed, or {@link #UNKNOWN}
 * @param partial whether part of the next request has landed too
 */
public record Ending(Cause cause, long placed, boolean partial) {
  /** Some WRs still wait for a program to copy them, so any unanswered one may yet land or not. */
  public static final long UNKNOWN = -1;

  public static Ending of(Cause cause) {
    return new Ending(cause, 0, false);
  }

  public static Optional<Ending> decode(byte[] privateData) {
    if (privateData.length < McmEnding.LAYOUT.size()) {
      return Optional.empty();
    }
    ByteBuffer bytes = ByteBuffer.wrap(privateData);
    return Optional.of(
        new Ending(
            Cause.of(McmEnding.CAUSE.get(bytes)),
            McmEnding.PLACED.getLong(bytes),
            McmEnding.PARTIAL.get(bytes) != 0));
  }

  /** Whether it counts the WRs placed, and no more than were sent. */
  public boolean isWithin(long sent) {
    return placed >= 0 && placed <= sent;
  }

  /** How many of the WRs that were sent may have taken effect. */
  public long mayHaveLanded(long sent) {
    return isWithin(sent) ? placed + (partial ? 1 : 0) : sent;
  }

  public byte[] encode() {
    ByteBuffer bytes = ByteBuffer.allocate(McmEnding.LAYOUT.size());
    McmEnding.CAUSE.put(bytes, cause.code);
    McmEnding.PARTIAL.put(bytes, partial ? 1 : 0);
    McmEnding.PLACED.put(bytes, placed);
    return bytes.array();
  }
}
