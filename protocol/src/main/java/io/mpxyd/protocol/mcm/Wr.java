package io.mpxyd.protocol.mcm;

import io.mpxyd.protocol.ProtocolViolation;

/** One segment of a request, as it crosses any fabric. Mutable, so that one object serves many. */
public final class Wr {
  /** The most requests in a run. */
  public static final int MAX_RUN = 256;

  public static final int MAX_BYTES = 8 << 20;

  public int slot;
  public int opcode;
  public boolean first;
  public boolean last;

  /** The slot of the last WC that the sender has consumed. */
  public int wcTail;

  /** The bytes of this segment: its payload, or for a READ the bytes that it asks for. */
  public int length;

  // The rest is set in a request's first segment only.
  public int total;
  public boolean solicited;
  public int immediate;
  public long remoteAddress;
  public int key;

  /** The addend, or the value that a compare-and-swap expects. */
  public long operand;

  public long swap;

  public int payloadBytes() {
    return Opcode.carriesData(opcode) ? length : 0;
  }

  /** Throws {@link ProtocolViolation} unless a segment may be that long. */
  public static int checkedLength(int length) {
    if (length < 0 || length > MAX_BYTES) {
      throw new ProtocolViolation("a segment is longer than 8 MiB");
    }
    return length;
  }
}
