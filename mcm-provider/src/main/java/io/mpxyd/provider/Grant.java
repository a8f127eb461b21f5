package io.mpxyd.provider;

/** A range of a region that is open to peers who know its handle. */
public interface Grant extends AutoCloseable {
  /** What a peer needs to use the range. Send it in private data or in a message. */
  RemoteRegion handle();

  /** Once this returns, no peer reads or changes the range through this grant. */
  @Override
  void close();
}
