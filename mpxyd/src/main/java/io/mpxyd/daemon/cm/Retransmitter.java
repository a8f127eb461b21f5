package io.mpxyd.daemon.cm;

import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.CmMessage;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Sends a message until it is answered. After transmission n, from 0, it waits base x 2^n. */
final class Retransmitter {
  private static final int MAX_DOUBLINGS = 20;

  private final Timers.Timer timer;
  private final Consumer<CmMessage> sender;
  private final Runnable exhausted;
  private @Nullable CmMessage message;
  private long baseMs;
  private int limit;
  private int sent;

  Retransmitter(Timers timers, Consumer<CmMessage> sender, Runnable exhausted) {
    this.timer = timers.create(this::transmit);
    this.sender = sender;
    this.exhausted = exhausted;
  }

  void start(CmMessage first, long firstWaitMs, int transmissions) {
    message = first;
    baseMs = firstWaitMs;
    limit = transmissions;
    sent = 0;
    transmit();
  }

  /** From the first transmission until it gives up. */
  long patienceMs() {
    return IntStream.range(0, limit).mapToLong(this::waitMs).sum();
  }

  /** An extra transmission, which does not count. */
  void sendAgain() {
    if (message != null) {
      sender.accept(message);
    }
  }

  void stop() {
    timer.cancel();
    message = null;
  }

  private long waitMs(int transmission) {
    return baseMs << Math.min(transmission, MAX_DOUBLINGS);
  }

  private void transmit() {
    if (sent == limit) {
      exhausted.run();
      return;
    }
    timer.startMs(waitMs(sent++));
    sender.accept(Objects.requireNonNull(message));
  }
}
