package io.mpxyd.provider;

import java.time.Duration;

/**
 * Completions and connection events, in order. It cannot overrun: while it is full, finished
 * requests keep their places in their own queues.
 *
 * <p>One thread at a time may drain it. Each draining call returns the number of completions that
 * it handled; events are handled too, but not counted. Once nothing more can come, because the
 * daemon has died or because this is an endpoint's own queue and its disconnect event has been
 * handled, draining throws with that cause.
 */
public interface CompletionQueue extends AutoCloseable {
  /** Handles what is there, without waiting. */
  default int poll(CompletionHandler handler) {
    return poll(handler, Integer.MAX_VALUE);
  }

  /** Handles what is there, up to limit completions, without waiting. */
  int poll(CompletionHandler handler, int limit);

  /**
   * Waits until something is there and handles it. Returns 0 on time-out, after {@link #wakeup}, or
   * if there were only events. A time-out cancels nothing.
   */
  int await(CompletionHandler handler, Duration timeout);

  /**
   * Waits for at least one completion and handles what is there. Returns 0 only after {@link
   * #wakeup}.
   *
   * @throws ProxyException {@link ErrorCode#TIMED_OUT}, which cancels nothing
   */
  int take(CompletionHandler handler, Duration timeout);

  /** Makes the current wait return, or else the next one. Any thread may call this. */
  void wakeup();

  /**
   * Closes the endpoints, listeners and receive queues that report here, ends any wait, and
   * discards what has not been drained.
   */
  @Override
  void close();
}
