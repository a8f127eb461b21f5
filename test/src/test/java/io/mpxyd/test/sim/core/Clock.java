package io.mpxyd.test.sim.core;

import java.util.PriorityQueue;

/** Simulated time, in nanoseconds, and everything that is going to happen. */
public final class Clock {
  public static final long MICROSECOND = 1_000;
  public static final long MILLISECOND = 1_000_000;
  public static final long SECOND = 1_000_000_000;

  private record Event(long at, long sequence, Runnable action) implements Comparable<Event> {
    @Override
    public int compareTo(Event other) {
      return at != other.at ? Long.compare(at, other.at) : Long.compare(sequence, other.sequence);
    }
  }

  private final PriorityQueue<Event> events = new PriorityQueue<>();
  private long now;
  private long scheduled;

  public long now() {
    return now;
  }

  public void after(long nanos, Runnable action) {
    events.add(new Event(now + Math.max(nanos, 0), scheduled++, action));
  }

  /** Long.MAX_VALUE if nothing will ever happen. */
  public long nextEventAt() {
    return events.isEmpty() ? Long.MAX_VALUE : events.element().at();
  }

  public void runNext() {
    Event event = events.remove();
    now = event.at();
    event.action().run();
  }
}
