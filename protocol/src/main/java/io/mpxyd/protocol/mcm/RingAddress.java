package io.mpxyd.protocol.mcm;

import java.nio.ByteBuffer;

/** One half of an {@link McmWrcInfo}. Its length is never read, as peers of 2014 cut it short. */
public record RingAddress(long address, int key, int slotBytes, int end) {
  public static final RingAddress NONE = new RingAddress(0, 0, 0, 0);

  /** The WC half has the same fields as the WR half, this much later. */
  static final int WC_HALF_AT = McmWrcInfo.WC_ADDR.offset();

  static RingAddress get(ByteBuffer buffer, int at) {
    return new RingAddress(
        McmWrcInfo.WR_ADDR.getLong(buffer, at),
        McmWrcInfo.WR_RKEY.get(buffer, at),
        McmWrcInfo.WR_SZ.get(buffer, at),
        McmWrcInfo.WR_END.get(buffer, at));
  }

  void put(ByteBuffer buffer, int at) {
    McmWrcInfo.WR_ADDR.put(buffer, at, address);
    McmWrcInfo.WR_RKEY.put(buffer, at, key);
    McmWrcInfo.WR_LEN.put(buffer, at, slotBytes * (end + 1L));
    McmWrcInfo.WR_SZ.put(buffer, at, slotBytes);
    McmWrcInfo.WR_END.put(buffer, at, end);
  }

  /** Whether it has a power of two of slots, each of which holds that many bytes. */
  public boolean holds(int entryBytes) {
    return slotBytes >= entryBytes && RingIndex.isValidEnd(end);
  }

  public long addressOf(int slot) {
    return address + (long) slotBytes * slot;
  }
}
