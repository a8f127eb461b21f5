package io.mpxyd.tools.streams;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.ByteStream;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.RejectedException;
import io.mpxyd.tools.console.Console;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Set;

/** The users whose connections are taken. */
public record Guests(boolean everyone, Set<Long> uids) {
  static final Duration FOR_EVER = ChronoUnit.FOREVER.getDuration();

  /** Connects, and shows the words of a refusal. */
  public static ByteStream visit(Adapter adapter, Address address, Duration timeout) {
    try {
      return ByteStream.connect(adapter, address, timeout);
    } catch (RejectedException refusal) {
      String words = new String(refusal.privateData(), StandardCharsets.UTF_8);
      throw new ProxyException(
          ErrorCode.REJECTED, refusal.getMessage() + (words.isEmpty() ? "" : ": " + words));
    }
  }

  /** Passes over those who may not come, or whose streams never stand. */
  public ByteStream awaitOne(Listener listener) {
    while (true) {
      ByteStream stream = ByteStream.startAccept(awaitRequest(listener));
      try {
        stream.finishConnect(FOR_EVER);
        return stream;
      } catch (ProxyException failure) {
        stream.abort();
        Console.progress(String.valueOf(failure.getMessage()));
      }
    }
  }

  ConnectionRequest awaitRequest(Listener listener) {
    while (true) {
      ConnectionRequest request = listener.awaitRequest(FOR_EVER).orElseThrow();
      if (admits(request.peerUid(), request.peer())) {
        return request;
      }
      request.reject(
          "it admits other users only with --allow %d"
              .formatted(request.peerUid())
              .getBytes(StandardCharsets.UTF_8));
    }
  }

  /** A refusal is reported. */
  boolean admits(long uid, Object from) {
    boolean admitted = everyone || uids.contains(uid);
    if (!admitted) {
      Console.progress("refused user %d at %s: see --allow".formatted(uid, from));
    }
    return admitted;
  }
}
