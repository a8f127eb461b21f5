package io.mpxyd.protocol.mcm;

/** One segment of a request, as it crosses any fabric. Mutable, so that one object serves many. */
public final class Wr {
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
  public int immediate;
  public long remoteAddress;
  public int key;

  /** The addend, or the value that a compare-and-swap expects. */
  public long operand;

  public long swap;

  public int payloadBytes() {
    return Opcode.carriesData(opcode) ? length : 0;
  }
}
