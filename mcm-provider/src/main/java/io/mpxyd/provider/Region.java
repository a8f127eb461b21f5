package io.mpxyd.provider;

import java.nio.ByteBuffer;

/**
 * Memory shared with the daemon. No peer can reach it except through a {@link Grant}. It keeps its
 * contents until it is closed, even if the daemon dies.
 */
public interface Region extends AutoCloseable {
  /** The size in bytes. */
  long size();

  /** A new big-endian view of the whole region, which must be at most 1 GiB. */
  ByteBuffer buffer();

  /** A new big-endian view of up to 1 GiB of the region. */
  ByteBuffer buffer(long offset, int length);

  /**
   * The native address of the first byte, aligned to a page if allocated. Valid until the region is
   * closed.
   */
  long address();

  /** Opens the whole region to the peers of endpoints in the adapter's default zone. */
  Grant grant(Access... rights);

  /** Opens a range to the peers of endpoints in the adapter's default zone. */
  Grant grant(long offset, long length, Access... rights);

  /** Opens a range to the peers of endpoints in that zone. */
  Grant grant(Zone zone, long offset, long length, Access... rights);

  /**
   * Closes the region's grants and frees it. Once this returns, no peer reads or changes it, and
   * requests that still need it fail. Old views stay harmless, and no longer show the contents.
   */
  @Override
  void close();
}
