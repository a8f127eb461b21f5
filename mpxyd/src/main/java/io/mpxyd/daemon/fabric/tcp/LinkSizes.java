package io.mpxyd.daemon.fabric.tcp;

/**
 * The sizes of a link's buffers and batches.
 *
 * @param bufferBytes of the buffers for headers and small payloads; at least 1024
 * @param batchBytes what one write aims for: bytes per system call set the bandwidth
 * @param copyBelowBytes a shorter payload is copied, which costs less than an iovec of its own
 */
public record LinkSizes(int bufferBytes, int batchBytes, int copyBelowBytes) {
  public static final LinkSizes DEFAULT = new LinkSizes(128 << 10, 1 << 20, 4096);

  /** The most spans in one read or write. */
  public static final int MAX_SPANS = 512;

  /**
   * The most that goes into one record, which then fits into one of the kernel's 64 KiB packets.
   */
  int textBytes() {
    return Math.min(bufferBytes / 2, 63 << 10);
  }
}
