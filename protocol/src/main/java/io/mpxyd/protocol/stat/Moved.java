package io.mpxyd.protocol.stat;

/**
 * The traffic of some clients. The first three are what they have asked for, counted as it goes.
 *
 * @param sentBytes by their sends and writes
 * @param readBytes by their READs
 * @param receivedBytes from their peers' sends and writes
 * @param servedBytes to their peers' READs
 */
public record Moved(
    long requests, long sentBytes, long readBytes, long receivedBytes, long servedBytes) {
  public static final Moved NOTHING = new Moved(0, 0, 0, 0, 0);

  /** The bytes that count against them. */
  public long askedBytes() {
    return sentBytes + readBytes;
  }

  public Moved plus(Moved more) {
    return new Moved(
        requests + more.requests,
        sentBytes + more.sentBytes,
        readBytes + more.readBytes,
        receivedBytes + more.receivedBytes,
        servedBytes + more.servedBytes);
  }

  /** Nothing is less than 0. */
  public Moved minus(Moved less) {
    return new Moved(
        Math.max(0, requests - less.requests),
        Math.max(0, sentBytes - less.sentBytes),
        Math.max(0, readBytes - less.readBytes),
        Math.max(0, receivedBytes - less.receivedBytes),
        Math.max(0, servedBytes - less.servedBytes));
  }
}
