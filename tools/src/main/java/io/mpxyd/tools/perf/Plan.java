package io.mpxyd.tools.perf;

import io.mpxyd.protocol.Limits;
import io.mpxyd.tools.console.Units;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What both sides of a run must agree on. The dialling side sends it as text. */
public record Plan(Mode mode, Op op, int size, boolean verify, boolean registered) {
  private static final int MOST_IN_FLIGHT = 4096;
  private static final int BYTES_IN_FLIGHT = 16 << 20;

  /** Two messages and the mailbox must fit in one ByteBuffer. */
  private static final int MOST_REGISTERED_BYTES = 512 << 20;

  private static final Pattern FORM =
      Pattern.compile("perf1 (\\w+) (\\w+) (\\d{1,10}) (true|false)( registered)?");

  public Plan {
    if (size < 0 || size > Limits.MAX_MESSAGE_BYTES) {
      throw new IllegalArgumentException("--size must be from 0 to 1GiB");
    }
    if (registered && size > MOST_REGISTERED_BYTES) {
      throw new IllegalArgumentException("with --registered, --size must be at most 512MiB");
    }
    if (op == Op.FETCH_ADD && size != Long.BYTES) {
      throw new IllegalArgumentException("fetch-add works on 8 bytes: leave out --size");
    }
    if (mode == Mode.LAT && op == Op.WRITE && size == 0) {
      throw new IllegalArgumentException(
          "the peer cannot see a write of 0 bytes: use --op write-imm, or a larger --size");
    }
  }

  public String encode() {
    return "perf1 "
        + mode.name()
        + " "
        + op.name()
        + " "
        + size
        + " "
        + verify
        + (registered ? " registered" : "");
  }

  /** Empty for anything that {@link #encode} did not write. */
  public static Optional<Plan> decode(String text) {
    Matcher parts = FORM.matcher(text);
    try {
      return parts.matches()
          ? Optional.of(
              new Plan(
                  Mode.valueOf(parts.group(1)),
                  Op.valueOf(parts.group(2)),
                  Integer.parseInt(parts.group(3)),
                  Boolean.parseBoolean(parts.group(4)),
                  parts.group(5) != null))
          : Optional.empty();
    } catch (IllegalArgumentException impossiblePlan) {
      return Optional.empty();
    }
  }

  /** How many requests the dialling side keeps unfinished: a power of two. */
  int depth() {
    if (mode == Mode.LAT) {
      return 1;
    }
    int fitting = Integer.highestOneBit(BYTES_IN_FLIGHT / Math.max(1, size));
    return Math.max(2, Math.min(MOST_IN_FLIGHT, fitting));
  }

  /** One buffer serves all messages, unless each has to stay intact until it is checked. */
  int buffers() {
    return verify ? depth() : 1;
  }

  /** Whether the listening program answers each message with one of its own. */
  boolean isPingPong() {
    return mode == Mode.LAT && op.pushes();
  }

  /** Whether a message is noticed by its last byte, which then holds the message's number. */
  boolean watchesLastByte() {
    return mode == Mode.LAT && op == Op.WRITE;
  }

  @Override
  public String toString() {
    return "%s of %s, %s%s%s"
        .formatted(
            mode,
            op,
            Units.size(size),
            registered ? ", registered" : "",
            verify ? ", verified" : "");
  }
}
