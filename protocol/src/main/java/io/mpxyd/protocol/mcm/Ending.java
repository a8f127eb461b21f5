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

  private static final int BYTES = 10;

  public static Ending of(Cause cause) {
    return new Ending(cause, 0, false);
  }

  public static Optional<Ending> decode(byte[] privateData) {
    if (privateData.length < BYTES) {
      return Optional.empty();
    }
    ByteBuffer bytes = ByteBuffer.wrap(privateData);
    return Optional.of(new Ending(Cause.of(bytes.get(0)), bytes.getLong(2), bytes.get(1) != 0));
  }

  public byte[] encode() {
    return ByteBuffer.allocate(BYTES)
        .put((byte) cause.code)
        .put((byte) (partial ? 1 : 0))
        .putLong(placed)
        .array();
  }
}
