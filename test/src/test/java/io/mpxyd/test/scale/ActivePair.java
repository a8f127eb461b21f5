package io.mpxyd.test.scale;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import java.time.Duration;

/** Two clients, of which one streams small messages to the other. One thread drives both. */
final class ActivePair implements AutoCloseable {
  private static final int BYTES = 64;
  private static final int DEPTH = 256;

  private final Adapter from;
  private final Adapter to;
  private final Region source;
  private final Region target;
  private final Endpoint sender;
  private final Endpoint receiver;
  private final CompletionHandler postAgain = this::postReceiveAgain;

  ActivePair(Site site) {
    from = site.openNear();
    to = site.openFar();
    source = from.allocate(BYTES);
    target = to.allocate(BYTES);
    try (Listener listener = to.listen(0)) {
      sender =
          from.startConnect(site.addressOf(listener), Site.PATIENCE, EndpointOptions.defaults());
      receiver = listener.accept(Site.PATIENCE);
    }
    for (int i = 0; i < DEPTH; i++) {
      receiver.postReceive(i, target, 0, BYTES);
    }
  }

  double messagesPerSecond(Duration time) {
    long start = System.nanoTime();
    long posted = 0;
    long sent = 0;
    for (boolean more = true; more || sent < posted; ) {
      long elapsed = System.nanoTime() - start;
      if (elapsed > Site.PATIENCE.toNanos()) {
        throw new AssertionError("the active pair has stalled");
      }
      more = elapsed < time.toNanos();
      for (; more && posted - sent < DEPTH; posted++) {
        sender.postSend(posted, source, 0, BYTES);
      }
      int ended = sender.completions().poll(Completion::requireSuccess);
      sent += ended;
      if (ended + receiver.completions().poll(postAgain) == 0) {
        Thread.yield();
      }
    }
    return sent * 1e9 / (System.nanoTime() - start);
  }

  @Override
  public void close() {
    try (to) {
      from.close();
    }
  }

  private void postReceiveAgain(Completion received) {
    received.requireSuccess();
    receiver.postReceive(received.id(), target, 0, BYTES);
  }
}
