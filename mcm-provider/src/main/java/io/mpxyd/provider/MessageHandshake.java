package io.mpxyd.provider;

import io.mpxyd.protocol.Limits;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.function.Function;

/** Sets up a {@link MessageChannel}. Each end's private data is a greeting and that end's limit. */
final class MessageHandshake {
  /** "mpxymsg" and a version. */
  private static final long GREETING = 0x6d7078796d736702L;

  private static final int GREETING_BYTES = Long.BYTES + Integer.BYTES;

  private MessageHandshake() {}

  static MessageChannel connect(Adapter adapter, Address address, Duration timeout, int limit) {
    DaemonAdapter ours = DaemonAdapter.own(adapter);
    RingStream stream =
        new Connector<>(ours, address, timeout, greeting(limit), makerOf(ours)).connect();
    if (limitIn(stream.connection().peerPrivateData()) < 0) {
      stream.abort();
      throw new ProxyException(
          ErrorCode.PROTOCOL_ERROR,
          "the program at %s is not a message channel: it must call MessageChannel.accept"
              .formatted(stream.peer()));
    }
    return open(stream, limit);
  }

  static MessageChannel accept(Adapter adapter, Listener listener, Duration timeout, int limit) {
    Function<Connection.Opening, RingStream> maker = makerOf(DaemonAdapter.own(adapter));
    return open(
        PortListener.own(listener)
            .accept(timeout, greeting(limit), maker, MessageHandshake::admits),
        limit);
  }

  static MessageChannel accept(Adapter adapter, ConnectionRequest request, int limit) {
    IncomingRequest ours = IncomingRequest.own(request);
    byte[] greeting = greeting(limit);
    if (!admits(ours)) {
      throw isOfEndpoints(ours)
          ? new ProxyException(
              ErrorCode.UNSUPPORTED,
              "the message channel at %s is of 0.1.0: upgrade the connecting end"
                  .formatted(request.peer()))
          : new ProxyException(
              ErrorCode.PROTOCOL_ERROR,
              "the program at %s is not a message channel: it must call MessageChannel.connect"
                  .formatted(request.peer()));
    }
    return open(ours.accept(greeting, makerOf(DaemonAdapter.own(adapter))), limit);
  }

  /** A program that exits without closing its channel is reported as lost. */
  private static Function<Connection.Opening, RingStream> makerOf(DaemonAdapter adapter) {
    return opening -> adapter.streams.newStream(opening, 0);
  }

  private static MessageChannel open(RingStream stream, int limit) {
    return new FramedChannel(
        stream, Math.min(limit, limitIn(stream.connection().peerPrivateData())));
  }

  /** Otherwise it refuses the request. */
  private static boolean admits(IncomingRequest request) {
    if (request.isStream() && limitIn(request.privateData()) >= 0) {
      return true;
    }
    if (isOfEndpoints(request)) {
      // The daemon refuses this, in words that its library shows. A rejection's would not be.
      ByteStream.startAccept(request).startClose();
    } else {
      request.reject("this port is for MessageChannel.connect".getBytes(StandardCharsets.US_ASCII));
    }
    return false;
  }

  private static boolean isOfEndpoints(IncomingRequest request) {
    byte[] data = request.privateData();
    return data.length == GREETING_BYTES && ByteBuffer.wrap(data).getLong() == GREETING - 1;
  }

  private static byte[] greeting(int limit) {
    Checks.inRange("message limit", limit, 0, Limits.MAX_MESSAGE_BYTES);
    return ByteBuffer.allocate(GREETING_BYTES).putLong(GREETING).putInt(limit).array();
  }

  /** Negative for another program's bytes. */
  private static int limitIn(byte[] privateData) {
    ByteBuffer bytes = ByteBuffer.wrap(privateData);
    return privateData.length == GREETING_BYTES && bytes.getLong() == GREETING
        ? bytes.getInt()
        : -1;
  }
}
