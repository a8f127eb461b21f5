package io.mpxyd.provider;

import java.nio.ByteBuffer;

/**
 * The handle of a peer's {@link Grant}.
 *
 * @param address what the peer calls the first byte; a native address only if it is registered
 * @param key random, and valid only on endpoints in the grant's zone
 * @param length in bytes
 */
public record RemoteRegion(long address, int key, long length) {
  /** The size of the encoding: address, key and length, each big-endian. */
  public static final int BYTES = 20;

  /** Reads a handle from the first {@link #BYTES} bytes. */
  public static RemoteRegion fromBytes(byte[] bytes) {
    return readFrom(ByteBuffer.wrap(bytes));
  }

  /** Reads a handle at the buffer's position and moves past it. The buffer's order is ignored. */
  public static RemoteRegion readFrom(ByteBuffer buffer) {
    if (buffer.remaining() < BYTES) {
      throw Checks.invalid(
          "a region handle has %d bytes, but only %d are there"
              .formatted(BYTES, buffer.remaining()));
    }
    ByteBuffer bytes = buffer.slice();
    buffer.position(buffer.position() + BYTES);
    return new RemoteRegion(bytes.getLong(), bytes.getInt(), bytes.getLong());
  }

  /** The handle's encoding. */
  public byte[] toBytes() {
    return ByteBuffer.allocate(BYTES).putLong(address).putInt(key).putLong(length).array();
  }
}
