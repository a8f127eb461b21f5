package io.mpxyd.provider;

import java.nio.ByteBuffer;
import java.time.Duration;

/**
 * Whole messages, in order, with no buffers to manage.
 *
 * <pre>{@code
 * try (Adapter adapter = Adapter.open();
 *     MessageChannel server = MessageChannel.connect(adapter, Address.parse("node2/7000"), timeout)) {
 *   server.send(question);
 *   byte[] answer = server.receive(timeout);
 * }
 * }</pre>
 *
 * <p>Both ends must be message channels. Each is a {@link ByteStream} inside, whose shared memory
 * grows with use from 36 KiB to 8 MiB. Any threads may send and receive at once; their messages do
 * not mix.
 */
public interface MessageChannel extends AutoCloseable {
  /** The longest message, 16 MiB, unless another limit is given. */
  int DEFAULT_LIMIT_BYTES = 16 << 20;

  /** Takes messages where they lie. */
  interface Handler {
    /**
     * The message is the buffer's remaining bytes. It is read-only, and good only during this call.
     * A peer on this host can still change those bytes: copy what you check before you use it.
     */
    void onMessage(ByteBuffer message);
  }

  /** Connects to a listener whose program calls {@link #accept}. */
  static MessageChannel connect(Adapter adapter, Address address, Duration timeout) {
    return connect(adapter, address, timeout, DEFAULT_LIMIT_BYTES);
  }

  /** Connects, with a limit of 0 to 1 GiB per message. The lower of the two ends' limits holds. */
  static MessageChannel connect(
      Adapter adapter, Address address, Duration timeout, int limitBytes) {
    return MessageHandshake.connect(adapter, address, timeout, limitBytes);
  }

  /**
   * Waits for a peer that calls {@link #connect}, and rejects all others.
   *
   * @throws ProxyException {@link ErrorCode#TIMED_OUT}
   */
  static MessageChannel accept(Adapter adapter, Listener listener, Duration timeout) {
    return accept(adapter, listener, timeout, DEFAULT_LIMIT_BYTES);
  }

  /** Accepts, with a limit of 0 to 1 GiB per message. The lower of the two ends' limits holds. */
  static MessageChannel accept(
      Adapter adapter, Listener listener, Duration timeout, int limitBytes) {
    return MessageHandshake.accept(adapter, listener, timeout, limitBytes);
  }

  /**
   * Accepts one request, for a server that looks at it first or answers it on another thread.
   *
   * @throws ProxyException {@link ErrorCode#PROTOCOL_ERROR}, having rejected it, if the peer did
   *     not call {@link #connect}
   */
  static MessageChannel accept(Adapter adapter, ConnectionRequest request) {
    return accept(adapter, request, DEFAULT_LIMIT_BYTES);
  }

  /** Accepts one request, with a limit of 0 to 1 GiB per message. */
  static MessageChannel accept(Adapter adapter, ConnectionRequest request, int limitBytes) {
    return MessageHandshake.accept(adapter, request, limitBytes);
  }

  /**
   * Sends a message, which may be empty. The array may be reused once this returns, though the peer
   * may not have the message yet.
   *
   * <p>This waits while the rings are full. They grow to hold at least 4 MiB, as far as the
   * daemon's limits allow, so two ends that both send more than that before either receives can
   * wait for ever. If a send is interrupted in mid-message, the channel can send no more.
   *
   * @throws ProxyException {@link ErrorCode#INVALID_ARGUMENT} over the limit, with nothing sent
   */
  void send(byte[] message);

  /** Likewise for the buffer's remaining bytes, past which it moves the position. */
  void send(ByteBuffer message);

  /**
   * Likewise. Returns false, with nothing sent, if no room appears in time.
   *
   * @throws ProxyException {@link ErrorCode#TIMED_OUT} if the time is up in mid-message, after
   *     which the channel can send no more. Only a message larger than half its ring can be cut so
   */
  boolean send(ByteBuffer message, Duration timeout);

  /**
   * Waits for the next message. Those that the peer sent before it closed are all received, even
   * days later.
   *
   * @throws ProxyException {@link ErrorCode#TIMED_OUT}, which loses nothing, not even in
   *     mid-message; {@link ErrorCode#DISCONNECTED} after the last message of a peer that closed
   */
  byte[] receive(Duration timeout);

  /**
   * Likewise into the buffer, from its position on, which it moves. Returns the message's length.
   *
   * @throws ProxyException {@link ErrorCode#RECEIVE_TOO_SMALL}, and the message stays
   */
  int receive(ByteBuffer target, Duration timeout);

  /** Waits for a message, and hands over all that have come. Returns how many: 0 on time-out. */
  int receive(Handler handler, Duration timeout);

  /** See {@link ByteStream#id}. */
  long id();

  /** See {@link ByteStream#peer}. */
  Address peer();

  /** See {@link ByteStream#peerUid}. */
  long peerUid();

  /** Delivers what was sent, as {@link ByteStream#close} does, and ends other threads' waits. */
  @Override
  void close();
}
