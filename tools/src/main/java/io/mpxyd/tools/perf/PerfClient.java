package io.mpxyd.tools.perf;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.RejectedException;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.tools.console.Failure;
import java.time.Duration;
import org.HdrHistogram.Histogram;

/** The side that dials, posts and keeps the time. */
public final class PerfClient {
  /** The listener allocates up to 2 GiB before it accepts. */
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(60);

  private static final long LONGEST_ROUND_TRIP_NANOS = Duration.ofHours(1).toNanos();

  /** The compilers should see the loops start and end, or they discard their work when one does. */
  private static final long WARM_UP_SLICE_NANOS = Duration.ofMillis(20).toNanos();

  private final Plan plan;
  private final Session session;
  private final int depth;
  private final boolean pingPong;
  private final boolean checksInRounds;
  private final Histogram roundTrips = new Histogram(LONGEST_ROUND_TRIP_NANOS, 3);

  private PerfClient(Plan plan, Session session) {
    this.plan = plan;
    this.session = session;
    depth = plan.depth();
    pingPong = plan.isPingPong();
    // Nothing else keeps a write out of a buffer that the listener has yet to check.
    checksInRounds = plan.verify() && (plan.op() == Op.WRITE || plan.op() == Op.WRITE_IMM);
  }

  public static Result run(
      Adapter adapter, Address address, Plan plan, Duration warmUp, Duration duration) {
    try (Buffers buffers = new Buffers(adapter, plan);
        Endpoint endpoint = connect(adapter, address, plan, buffers.handle())) {
      if (Greeting.fromBytes(endpoint.peerPrivateData()).isEmpty()) {
        throw notAListener(address);
      }
      Session session = new Session(plan, buffers, endpoint, false);
      try {
        return new PerfClient(plan, session).run(warmUp.toNanos(), duration.toNanos());
      } catch (Failure failure) {
        throw session.giveUp(failure);
      }
    }
  }

  private static Endpoint connect(Adapter adapter, Address address, Plan plan, RemoteRegion ours) {
    try {
      return adapter.connect(
          address,
          CONNECT_TIMEOUT,
          Session.options(plan, false).privateData(new Greeting(ours, plan).toBytes()));
    } catch (RejectedException refused) {
      throw notAListener(address);
    }
  }

  private static Failure notAListener(Address address) {
    return new Failure(
        "the program at %s takes no part: check that 'mpxy perf --listen' has that port"
            .formatted(address));
  }

  private Result run(long warmUpNanos, long nanos) {
    for (long start = System.nanoTime(); System.nanoTime() - start < warmUpNanos; ) {
      measure(WARM_UP_SLICE_NANOS);
    }
    Result result = measure(nanos);
    check();
    ask(Session.END, result.encode());
    return result;
  }

  /** Starts and ends with nothing in flight, so all that it counts completed within its time. */
  private Result measure(long nanos) {
    roundTrips.reset();
    long before = session.posted();
    long start = System.nanoTime();
    if (plan.mode() == Mode.LAT) {
      timeRoundTrips(start, nanos);
    } else {
      stream(start, nanos);
    }
    long elapsed = System.nanoTime() - start;
    return new Result(
        session.posted() - before,
        elapsed,
        roundTrips.getValueAtPercentile(50),
        roundTrips.getValueAtPercentile(99));
  }

  private void timeRoundTrips(long start, long nanos) {
    long last = start;
    do {
      roundTrip();
      long now = System.nanoTime();
      roundTrips.recordValue(Math.min(now - last, LONGEST_ROUND_TRIP_NANOS));
      last = now;
    } while (last - start < nanos);
  }

  private void roundTrip() {
    session.post();
    while ((pingPong ? session.arrived() : session.completed()) < session.posted()) {
      session.advance();
    }
  }

  private void stream(long start, long nanos) {
    do {
      fillQueue();
      if (checksInRounds) {
        drain();
        check();
      } else {
        session.advance();
      }
    } while (System.nanoTime() - start < nanos);
    drain();
  }

  private void fillQueue() {
    for (long room = depth - (session.posted() - session.completed()); room > 0; room--) {
      session.post();
    }
  }

  private void drain() {
    while (session.completed() < session.posted()) {
      session.advance();
    }
  }

  private void check() {
    ask(Session.CHECK, Long.toString(session.posted()));
  }

  private void ask(int code, String text) {
    session.signal(code, text);
    Session.expect("the listener's answer", Session.AGREED, session.takeSignal().code());
  }
}
