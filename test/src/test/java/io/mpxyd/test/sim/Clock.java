package io.mpxyd.test.sim;

import java.util.PriorityQueue;

/** Simulated time, in nanoseconds, and everything that is going to happen. */
final class Clock {
  static final long MICROSECOND = 1_000;
  static final long MILLISECOND = 1_000_000;
  static final long SECOND = 1_000_000_000;

  private record Event(long at, long sequence, Runnable action) implements Comparable<Event> {
    @Override
    public int compareTo(Event other) {
      return at != other.at ? Long.compare(at, other.at) : Long.compare(sequence, other.sequence);
    }
  }

  private final PriorityQueue<Event> events = new PriorityQueue<>();
  private long now;
  private long scheduled;

  long now() {
    return now;
  }

  void after(long nanos, Runnable action) {
    events.add(new Event(now + Math.max(nanos, 0), scheduled++, action));
  }

  /** Long.MAX_VALUE if nothing will ever happen. */
  long nextEventAt() {
    return events.isEmpty() ? Long.MAX_VALUE : events.element().at();
  }

  void runNext() {
    Event event = events.remove();
    now = event.at();
    event.action().run();
  }
}
