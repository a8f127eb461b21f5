package io.mpxyd.bench.client;

import java.time.Duration;
import org.HdrHistogram.Histogram;

/** The same work for every product. Each pair of methods runs on the two sides at once. */
final class Workloads {
  /** Short loops are compiled as methods, and so are not discarded when one of them ends. */
  private static final int STRIDE = 256;

  private final Transport transport;
  private final Histogram roundTrips = new Histogram(Duration.ofMinutes(1).toNanos(), 3);

  Workloads(Transport transport) {
    this.transport = transport;
  }

  /** Ends when the far side says that it has them all. */
  void stream(int bytes, long count) {
    for (long left = count; left > 0; left -= STRIDE) {
      send(bytes, (int) Math.min(left, STRIDE));
    }
    receive(1);
  }

  void sink(long count) {
    receive(count);
    send(1, 1);
  }

  Histogram pingPong(int bytes, long count) {
    roundTrips.reset();
    for (long i = 0; i < count; i++) {
      timeRoundTrip(bytes);
    }
    return roundTrips;
  }

  /** Sends by the clock, and times each answer from when its message was due, not sent. */
  @SuppressWarnings("ThreadPriorityCheck")
  Histogram paced(int bytes, long count, long intervalNanos) {
    roundTrips.reset();
    long start = System.nanoTime();
    long sent = 0;
    for (long answered = 0; answered < count; ) {
      int arrived = transport.poll();
      long elapsed = System.nanoTime() - start;
      for (int i = 0; i < arrived; i++) {
        roundTrips.recordValue(elapsed - answered++ * intervalNanos);
      }
      for (; sent < count && sent * intervalNanos <= elapsed; sent++) {
        transport.send(bytes);
      }
      Thread.yield();
    }
    return roundTrips;
  }

  void echo(int bytes, long count) {
    for (long left = count; left > 0; ) {
      left -= echoArrivals(bytes);
    }
  }

  private int echoArrivals(int bytes) {
    int arrived = transport.await();
    send(bytes, arrived);
    return arrived;
  }

  private void timeRoundTrip(int bytes) {
    long start = System.nanoTime();
    transport.send(bytes);
    receive(1);
    roundTrips.recordValue(System.nanoTime() - start);
  }

  private void send(int bytes, int count) {
    for (int i = 0; i < count; i++) {
      transport.send(bytes);
    }
  }

  private void receive(long count) {
    for (long left = count; left > 0; ) {
      left -= transport.await();
    }
  }
}
