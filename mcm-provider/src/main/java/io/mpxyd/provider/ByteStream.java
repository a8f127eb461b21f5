package io.mpxyd.provider;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.time.Duration;

/**
 * Bytes in order, each way, as on a socket. Both ends must be streams.
 *
 * <p>One thread at a time reads and one writes; others wait their turns. A write returns once its
 * bytes are in a ring of shared memory, which grows with use from 16 KiB to 4 MiB.
 *
 * <p>The calls with a time-out throw {@link ProxyException}. Those of {@link ByteChannel} block,
 * and throw what a socket's channel does.
 *
 * <p>When its program exits, a stream is closed as a socket is: the peer reads all that was
 * written, and then the end. {@link AdapterOptions#abortStreamsOnExit} changes that.
 */
public interface ByteStream extends ByteChannel {
  /** Connects to a listener whose program accepts a stream. */
  static ByteStream connect(Adapter adapter, Address address, Duration timeout) {
    return DaemonAdapter.own(adapter).streams.connector(address, timeout).connect();
  }

  /**
   * Starts to connect to that port of that host's daemon, and waits for nothing: see {@link
   * #finishConnect}. 127.0.0.1 and ::1 mean our own daemon. Another is looked for at the TCP port
   * that ours has.
   */
  static ByteStream startConnect(Adapter adapter, InetSocketAddress address, Duration timeout) {
    return DaemonAdapter.own(adapter).streams.connector(address, timeout).start(true);
  }

  /**
   * Waits for a peer that connects a stream, and rejects all others.
   *
   * @throws ProxyException {@link ErrorCode#TIMED_OUT}
   */
  static ByteStream accept(Listener listener, Duration timeout) {
    PortListener ours = PortListener.own(listener);
    return ours.accept(timeout, new byte[0], ours.adapter.streams::newStream, any -> true);
  }

  /**
   * Accepts one request, and waits for nothing. If that is not for a stream, or its sender has
   * left, the result fails with {@link ErrorCode#ABORTED}.
   */
  static ByteStream startAccept(ConnectionRequest request) {
    IncomingRequest ours = IncomingRequest.own(request);
    return ours.start(
        new byte[0], ours.adapter.streams::newStream, Connection.Handover.AT_ONCE, true);
  }

  /**
   * Waits for the connection to stand, as reads and writes do too. False on time-out.
   *
   * @throws ProxyException if it never will
   */
  boolean finishConnect(Duration timeout);

  /**
   * Reads what has come, waiting for at least one byte. All that came before a failure is read
   * before that is thrown.
   *
   * @return how many bytes; 0 on time-out; -1 after the peer's last
   */
  int read(ByteBuffer target, Duration timeout);

  /**
   * Writes all the remaining bytes, or as many as find room in time.
   *
   * @return how many bytes
   * @throws ProxyException {@link ErrorCode#DISCONNECTED} once the peer has closed
   */
  int write(ByteBuffer source, Duration timeout);

  /**
   * For an event loop's flush: writes as much of the array's first buffers as finds room now, and
   * lets a daemon that shares this core send it.
   *
   * @return how many bytes
   */
  long writeNow(ByteBuffer[] sources, int count);

  /** Waits for at least one byte. An interrupt that finds it waiting closes the stream. */
  @Override
  int read(ByteBuffer target) throws IOException;

  /** Writes all the remaining bytes. An interrupt that finds it waiting closes the stream. */
  @Override
  int write(ByteBuffer source) throws IOException;

  /** How many bytes a read would find now. */
  int available();

  /** From now on reads find the end, also one that waits. The peer is not told. */
  void shutdownInput();

  /** Ends this direction: the peer reads the end after what was written, and can still write. */
  void shutdownOutput();

  /** The connection's id, as {@code mpxy stat} and both daemons' logs show it. */
  long id();

  /** The address that was dialled, or on the accepting side {@link ConnectionRequest#peer}. */
  Address peer();

  /** As {@link ConnectionRequest#peerUid}, for either end, once the connection stands. */
  long peerUid();

  /** Closes it, so that the peer's reads fail and do not find an end. Unsent bytes are lost. */
  void abort();

  /**
   * Closes without waiting, and ends other threads' waits. The daemon delivers what was written,
   * also after this program has gone, unless the peer takes nothing for five minutes.
   */
  void startClose();

  /** Likewise, and waits up to 10 seconds for that delivery, unless a write could not finish. */
  @Override
  void close();

  /**
   * Likewise, and returns only once the peer's host has all that was written, or the peer has
   * closed.
   *
   * @throws ProxyException if it ended in any other way, or not in time
   */
  void disconnect(Duration timeout);
}
