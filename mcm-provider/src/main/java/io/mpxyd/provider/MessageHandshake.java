package io.mpxyd.provider;

import io.mpxyd.protocol.Limits;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Sets up a {@link MessageChannel}. Each end's private data is a greeting and that end's limit. */
final class MessageHandshake {
  /** "mpxymsg" and a version. */
  private static final long GREETING = 0x6d7078796d736701L;

  private static final int GREETING_BYTES = Long.BYTES + Integer.BYTES;

  private MessageHandshake() {}

  static MessageChannel connect(Adapter adapter, Address address, Duration timeout, int limit) {
    return open(adapter, limit, timeout, options -> adapter.connect(address, timeout, options));
  }

  static MessageChannel accept(Adapter adapter, Listener listener, Duration timeout, int limit) {
    return open(adapter, limit, timeout, options -> awaitChannel(listener, timeout, options));
  }

  static MessageChannel accept(Adapter adapter, ConnectionRequest request, int limit) {
    if (rejectsStranger(request)) {
      throw new ProxyException(
          ErrorCode.PROTOCOL_ERROR,
          "the program at %s is not a message channel: it must call MessageChannel.connect"
              .formatted(request.peer()));
    }
    return open(adapter, limit, null, request::accept);
  }

  private static MessageChannel open(
      Adapter adapter,
      int limit,
      @Nullable Duration timeout,
      Function<EndpointOptions, Endpoint> connector) {
    long start = System.nanoTime();
    Checks.inRange("message limit", limit, 0, Limits.MAX_MESSAGE_BYTES);
    byte[] greeting = ByteBuffer.allocate(GREETING_BYTES).putLong(GREETING).putInt(limit).array();
    Endpoint endpoint = connector.apply(EndpointOptions.defaults().privateData(greeting));
    try {
      int peerLimit = limitIn(endpoint.peerPrivateData());
      if (peerLimit < 0) {
        throw new ProxyException(
            ErrorCode.PROTOCOL_ERROR,
            "the program at %s is not a message channel: it must call MessageChannel.accept"
                .formatted(endpoint.peer()));
      }
      Region region;
      if (timeout != null && adapter instanceof DaemonAdapter ours) {
        long deadline =
            ours.session.monitor.atLeast(Deadlines.GRACE_NANOS, start + Deadlines.nanos(timeout));
        region = ours.allocate(Fragments.REGION_BYTES, handle -> handle.take(deadline));
      } else {
        region = adapter.allocate(Fragments.REGION_BYTES);
      }
      return new BufferedChannel(Fragments.open(endpoint, region), Math.min(limit, peerLimit));
    } catch (RuntimeException failure) {
      if (endpoint instanceof RingEndpoint ours) {
        ours.discard();
      } else {
        endpoint.abort();
        endpoint.close();
      }
      throw failure;
    }
  }

  private static Endpoint awaitChannel(
      Listener listener, Duration timeout, EndpointOptions options) {
    long start = System.nanoTime();
    long nanos = Deadlines.nanos(timeout);
    long left = nanos;
    do {
      Optional<Endpoint> accepted =
          listener
              .awaitRequest(Duration.ofNanos(left))
              .flatMap(dial -> answer(dial, options, start + nanos));
      if (accepted.isPresent()) {
        return accepted.get();
      }
      left = nanos - (System.nanoTime() - start);
    } while (left > 0);
    throw new ProxyException(
        ErrorCode.TIMED_OUT,
        "no message channel connected to %s within %d ms"
            .formatted(listener.address(), TimeUnit.NANOSECONDS.toMillis(nanos)));
  }

  private static Optional<Endpoint> answer(
      ConnectionRequest request, EndpointOptions options, long deadline) {
    try {
      if (rejectsStranger(request)) {
        return Optional.empty();
      }
      return Optional.of(
          request instanceof IncomingRequest ours
              ? ours.acceptAfterWait(options, deadline)
              : request.accept(options));
    } catch (ProxyException failure) {
      return switch (failure.code()) {
        case ABORTED, DISCONNECTED, PEER_LOST, TIMED_OUT, UNREACHABLE -> Optional.empty();
        default -> throw failure;
      };
    }
  }

  private static boolean rejectsStranger(ConnectionRequest request) {
    boolean stranger = limitIn(request.privateData()) < 0;
    if (stranger) {
      request.reject("this port is for MessageChannel.connect".getBytes(StandardCharsets.US_ASCII));
    }
    return stranger;
  }

  /** Negative for another program's bytes. */
  private static int limitIn(byte[] privateData) {
    ByteBuffer bytes = ByteBuffer.wrap(privateData);
    return privateData.length == GREETING_BYTES && bytes.getLong() == GREETING
        ? bytes.getInt()
        : -1;
  }
}
