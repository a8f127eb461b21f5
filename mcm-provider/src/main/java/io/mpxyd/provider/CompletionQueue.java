package io.mpxyd.provider;

import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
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

  /**
   * Lets a selector wait for this queue. The key is selected whenever {@link #poll} has work, and
   * at times when it has none: poll then, whatever the key's ready operations are. Its interest set
   * and its channel are the library's, and its attachment is yours. Cancel it to stop. It is
   * cancelled when the queue closes or is registered again.
   *
   * <p>For 0.2 ms after its last work, a poll that finds nothing yields for a few microseconds.
   * This call waits for the daemon, and takes one of the user's connections to it.
   */
  SelectionKey register(Selector selector);

  /**
   * Makes the current wait return, or else the next one, and wakes its selector. Any thread may
   * call this.
   */
  void wakeup();

  /**
   * Closes the endpoints, listeners and receive queues that report here, ends any wait, and
   * discards what has not been drained.
   */
  @Override
  void close();
}
