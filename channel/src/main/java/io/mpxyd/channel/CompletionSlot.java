package io.mpxyd.channel;

import java.nio.ByteBuffer;

/** The offsets in a slot of a completion {@link Ring}. */
public final class CompletionSlot {
  public static final int BYTES = 32;

  public static final int ID = 0;

  /** The immediate, or an atomic's old value (u64). */
  public static final int VALUE = 8;

  /** The client's token for the queue pair (u32). */
  public static final int TOKEN = 16;

  /** The low half of the request's position in its ring, for a client that outlives the daemon. */
  public static final int POSITION = 20;

  public static final int LENGTH = 24;

  /** A request's opcode or one of the kinds below, then the status and the flags (u8 each). */
  public static final int KIND = 28;

  /** A receive that a write with an immediate took. */
  public static final int KIND_RECEIVE_WRITE = 8;

  /** The connection stands. It precedes the queue pair's completions. */
  public static final int KIND_ESTABLISHED = 16;

  /**
   * The connection has ended. It is the queue pair's last entry. The id and the value count the
   * sends and the receives that have ended; any posted later are the client's to flush.
   */
  public static final int KIND_ENDED = 17;

  public static final int HAS_IMMEDIATE = 1;
  public static final int DELIVERY_UNKNOWN = 2;
  public static final int SOLICITED = 4;

  /** A datagram whose sender named its target by GID. */
  public static final int GLOBAL = 8;

  private CompletionSlot() {}

  /** Kind, status and flags as the u32 at {@link #KIND}. */
  public static int outcome(int kind, int status, int flags) {
    return flags << 16 | status << 8 | kind;
  }

  public static int kind(int outcome) {
    return outcome & 0xff;
  }

  public static int status(int outcome) {
    return outcome >>> 8 & 0xff;
  }

  public static boolean has(int outcome, int flag) {
    return (outcome >>> 16 & flag) != 0;
  }

  /** Whether it has failed, or is solicited. */
  public static boolean isUrgent(int outcome) {
    return (outcome & outcome(0, 0xff, SOLICITED)) != 0;
  }

  public static void put(
      ByteBuffer ring,
      int at,
      long id,
      long value,
      int token,
      int position,
      int length,
      int outcome) {
    ring.putLong(at + ID, id).putLong(at + VALUE, value);
    ring.putLong(at + TOKEN, pair(token, position)).putLong(at + LENGTH, pair(length, outcome));
  }

  /** Likewise as the slot with that index in an array, with no value. */
  public static void put(
      long[] words,
      int index,
      long id,
      long value,
      int token,
      int position,
      int length,
      int outcome) {
    int at = index * (BYTES / Long.BYTES);
    words[at + ID / Long.BYTES] = id;
    words[at + VALUE / Long.BYTES] = value;
    words[at + TOKEN / Long.BYTES] = pair(token, position);
    words[at + LENGTH / Long.BYTES] = pair(length, outcome);
  }

  private static long pair(int low, int high) {
    return (long) high << 32 | Integer.toUnsignedLong(low);
  }
}
