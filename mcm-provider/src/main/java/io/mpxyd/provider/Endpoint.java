package io.mpxyd.provider;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One end of a reliable connection.
 *
 * <p>Sends, writes, reads and atomics take effect and complete in posted order, and so do receives.
 * Each request ends exactly once: in success, in an error, or flushed. An error breaks the
 * connection on both sides, and all other requests flush. A post that throws has posted nothing.
 *
 * <p><b>Buffers.</b> A request's memory belongs to the daemon until the request has ended. For an
 * unsignalled request, the completion of any later one on the send queue shows that it has.
 *
 * <p><b>A full send queue</b> is back-pressure: {@link #tryPost} says no, {@link #post(Request,
 * Duration)} waits for a time, and the other forms wait until there is room or the connection ends.
 * Room appears without polling, unless the completion queue is full too. Then a post by the thread
 * that drains that queue could wait for ever, so it throws {@link ErrorCode#UNPOLLED_COMPLETIONS}.
 *
 * <p>No post waits for the daemon otherwise. The first with inline bytes or several buffers makes
 * room for such requests; if the daemon refuses that, the connection ends with {@link
 * ErrorCode#NO_RESOURCES}.
 *
 * <p><b>After the peer has gone</b>, posts are still taken, and flushed, until the disconnect event
 * has been handled or the queue is full. From then on they throw, with the cause.
 */
public interface Endpoint extends AutoCloseable {
  /**
   * Sends 0 bytes to 1 GiB into the peer's oldest receive, waiting for one if need be. Success
   * proves that the peer's memory holds the message, not that its program has looked at it.
   */
  void postSend(long id, Region region, long offset, int length);

  /** Sends up to 256 bytes. They are copied, so the array may be reused at once. */
  void postSend(long id, byte[] message);

  /**
   * Offers a buffer for one send or one write with an immediate. The contents are undefined until
   * the completion. A longer message is an error on both sides.
   *
   * @throws ProxyException {@link ErrorCode#QUEUE_FULL} beyond the receive depth
   */
  void postReceive(long id, Region region, long offset, int length);

  /**
   * Writes into the peer's memory; its program is not told. The last byte lands last. Success
   * proves that the peer's memory holds the data.
   */
  void postWrite(
      long id, Region region, long offset, int length, RemoteRegion target, long targetOffset);

  /**
   * Reads the peer's memory. Success proves that the local range holds the data. It is no snapshot:
   * of changes that others make meanwhile, a read may see a part.
   */
  void postRead(
      long id, Region region, long offset, int length, RemoteRegion source, long sourceOffset);

  /** Posts any request, waiting for room. The request object may be reused at once. */
  void post(Request request);

  /** Posts any request. Returns false, with nothing posted, if no room appears in time. */
  boolean post(Request request, Duration timeout);

  /** Posts any request. Returns false, with nothing posted, if its queue is full. */
  boolean tryPost(Request request);

  /**
   * Posts all the requests or none, in order and with one wake-up, waiting until all fit. The list
   * must not be longer than the queue's depth, nor mix receives with other requests.
   */
  void post(List<Request> batch);

  /** Where this endpoint's completions and events go. */
  CompletionQueue completions();

  /** The connection's id. Both daemons log it, as 16 hexadecimal digits. */
  long id();

  /** The address that was dialled, or on the accepting side {@link ConnectionRequest#peer}. */
  Address peer();

  /** A copy of the bytes that came with the peer's request or acceptance. */
  byte[] peerPrivateData();

  /** Whatever the program attached, for finding its own state from a completion. */
  @Nullable Object attachment();

  /** Replaces the attachment. */
  void attach(@Nullable Object attachment);

  /**
   * Delivers what was posted and then ends the connection, or aborts it when the time is up. The
   * remaining completions and the disconnect event can still be drained; close the endpoint then.
   * Of several calls, the one with the earliest deadline decides. The time starts again whenever
   * the daemon's {@code limit_bandwidth} delays one of its requests, here and in every close.
   *
   * @return how it ended: {@link Disconnect.Reason#ORDERLY} unless something failed
   * @throws ProxyException {@link ErrorCode#TIMED_OUT} if the daemon is still silent a second after
   *     the time is up. The connection ends when it goes on
   */
  Disconnect disconnect(Duration timeout);

  /**
   * Ends the connection now and flushes all requests. Unless it is {@link
   * EndpointOptions#nonBlocking()}, the daemon has finished with its buffers once this returns. The
   * endpoint must still be closed.
   */
  void abort();

  /**
   * Closes without waiting: delivers what was posted for up to that long, or aborts if it is zero.
   * The buffers belong to the daemon until their completions, or {@link
   * CompletionHandler#onDisconnect}, with which the endpoint and a queue of its own are freed.
   */
  void startClose(Duration timeout);

  /**
   * Disconnects with a time-out of 10 seconds and frees the endpoint. Once this returns, the daemon
   * has finished with its buffers. A completion queue of its own closes too; a shared one still
   * reports the endpoint's remaining completions and its disconnect.
   */
  @Override
  void close();
}
