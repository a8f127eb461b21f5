package io.mpxyd.provider;

/**
 * Receives that many endpoints share. A message takes the oldest one. When they run out, waiting
 * peers are served in turn, so that none can starve the rest.
 */
public interface ReceiveQueue extends AutoCloseable {
  /**
   * Offers a buffer, as {@link Endpoint#postReceive} does.
   *
   * @throws ProxyException {@link ErrorCode#QUEUE_FULL} if depth receives are posted and not yet
   *     drained from the completion queue
   */
  void postReceive(long id, Region region, long offset, int length);

  /** Posts a {@link Request#receive}, which may have several buffers. */
  void post(Request receive);

  /** Closes the endpoints that use this queue, and flushes its remaining receives. */
  @Override
  void close();
}
