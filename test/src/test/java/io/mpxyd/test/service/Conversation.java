package io.mpxyd.test.service;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Both ends of one connection. Uses only the product, so that it runs in a container too. */
final class Conversation {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  final Endpoint dialler;
  final Endpoint listener;

  private final Region inbox;
  private byte sequence;

  Conversation(Adapter from, Adapter to) {
    try (Listener port = to.listen(0)) {
      var accepted = CompletableFuture.supplyAsync(() -> port.accept(PATIENCE));
      dialler = from.connect(port.address(), PATIENCE);
      listener = accepted.join();
    }
    inbox = to.allocate(4096);
  }

  void exchange(int messages) {
    for (int count = 0; count < messages; count++) {
      send(new byte[] {++sequence});
      listener.completions().take(Completion::requireSuccess, PATIENCE);
      if (inbox.buffer().get(0) != sequence) {
        throw new AssertionError("message " + sequence + " arrived changed");
      }
    }
  }

  /** Sends more than the receive holds. */
  void overflow() {
    send(new byte[2]);
  }

  private void send(byte[] message) {
    listener.postReceive(0, inbox, 0, 1);
    dialler.postSend(0, message);
    dialler.completions().take(Completion::requireSuccess, PATIENCE);
  }
}
