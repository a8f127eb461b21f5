package io.mpxyd.daemon.device;

import io.mpxyd.channel.Memory;
import io.mpxyd.protocol.mcm.GidText;
import java.nio.ByteBuffer;

/** A port's 128-bit address, as two big-endian halves. */
public record Gid(long high, long low) {
  public static final Gid NONE = new Gid(0, 0);

  private static final long IPV4_MAPPED = 0xffffL << Integer.SIZE;
  private static final int SOURCE_AT = 8;
  private static final int IPV4_SOURCE_AT = 32;

  public static Gid of(byte[] bytes) {
    ByteBuffer halves = ByteBuffer.wrap(bytes);
    return new Gid(halves.getLong(), halves.getLong());
  }

  /**
   * The sender, from the header before a datagram that {@link WorkCompletion#hasHeader has one}.
   * RoCE over IPv4 puts its 20-byte header in the second half, and leaves the first undefined, so
   * the receiving port's own GID says which kind it is.
   */
  public static Gid ofSender(Memory memory, long offset, Gid receiver) {
    ByteBuffer window = memory.window(offset);
    int at = Memory.index(offset);
    return receiver.isIpv4()
        ? new Gid(0, IPV4_MAPPED | Integer.toUnsignedLong(window.getInt(at + IPV4_SOURCE_AT)))
        : new Gid(window.getLong(at + SOURCE_AT), window.getLong(at + SOURCE_AT + Long.BYTES));
  }

  public boolean isNone() {
    return high == 0 && low == 0;
  }

  public boolean isIpv4() {
    return high == 0 && (low & -1L << Integer.SIZE) == IPV4_MAPPED;
  }

  public byte[] bytes() {
    return ByteBuffer.allocate(2 * Long.BYTES).putLong(high).putLong(low).array();
  }

  @Override
  public String toString() {
    return GidText.format(bytes());
  }
}
