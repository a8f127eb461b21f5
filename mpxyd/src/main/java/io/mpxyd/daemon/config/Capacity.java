package io.mpxyd.daemon.config;

/**
 * What the process may use, and the budgets that follow from it. Of the heap, 3/8 are for what
 * clients make, 3/16 for requests in flight, and 1/16 each for spare requests, snapshots and links.
 * The collector needs the rest.
 *
 * @param descriptors those that are free, less what must stay so
 * @param mappings those that the JVM does not need
 * @param addressBytes likewise
 */
public record Capacity(
    long heapBytes, long directBytes, long descriptors, long mappings, long addressBytes) {
  /** For an engine that has no process of its own. */
  public static final Capacity AMPLE = new Capacity(1L << 40, 1L << 40, 1 << 20, 1 << 20, 1L << 56);

  /** One with four spans, and its part of the arrays around it. */
  public static final int REQUEST_BYTES = 320;

  private static final int ROW_BYTES = 128;
  private static final int PORTS = 65_535;

  public long of(Resource resource) {
    return switch (resource) {
      case HEAP_BYTES -> heapBytes / 8 * 3;
      case REQUESTS -> heapBytes / 16 * 3 / REQUEST_BYTES;
      case DESCRIPTORS -> descriptors / 4 * 3;
      case DIALS -> descriptors / 8;
      case MAPPINGS -> mappings;
      case ADDRESS_BYTES -> addressBytes;
      case LISTENING_PORTS, OUTGOING_PORTS -> PORTS;
    };
  }

  public long spareRequests() {
    return heapBytes / 16 / REQUEST_BYTES;
  }

  /** In all the snapshots that are being read. */
  public long snapshotRows() {
    return heapBytes / 16 / ROW_BYTES;
  }
}
