package io.mpxyd.daemon.proxy.pair;

import io.mpxyd.daemon.cm.Traffic;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.Valve;
import io.mpxyd.daemon.proxy.ring.RingOwner;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Counters;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.stats.Tally;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Opcode;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How a queue pair stands, and its lane. The two halves write here, and never call each other. */
public final class PairState {
  private static final Logger LOG = LoggerFactory.getLogger(PairState.class);

  /** Where it is in its life. */
  public enum Phase {
    OPEN,
    /** It takes no more requests for now. */
    PAUSED,
    /** It takes no more requests, and is closed when those that it has are finished. */
    DRAINING,
    /** Its connection is over, and as a numbered pair it keeps its receives. */
    ORPHANED,
    /** Its connection is over, and the last entry waits for the completions before it. */
    ENDING,
    ENDED,
    FREED
  }

  /** The first thing that went wrong. */
  public record Failure(Cause cause, String text) {}

  public final RingOwner owner;
  public final Timers timers;
  public final Counters counters;
  public final Tally tally = new Tally();
  public Phase phase = Phase.OPEN;
  public Lane lane = Lane.NONE;

  /** Null unless it has a lane that leaves this host. */
  public @Nullable Valve valve;

  public Traffic.@Nullable Supervisor supervisor;
  public String name = "";
  public @Nullable Failure failure;

  /** How it has turned down a request of its peer. */
  public @Nullable Refusal refusal;

  /** Null unless it is numbered. */
  public @Nullable Terms terms;

  public long sentBytes;
  public long receivedBytes;
  private final ErrorLog errors;
  private final Runnable review;
  private boolean reviewDue;

  /**
   * The review runs, outside any handler, when a pair that is draining or ending has come further.
   */
  public PairState(RingOwner owner, Counters counters, ErrorLog errors, Runnable review) {
    this.owner = owner;
    this.counters = counters;
    this.errors = errors;
    timers = owner.timers();
    this.review =
        () -> {
          reviewDue = false;
          review.run();
        };
  }

  public boolean isOver() {
    return phase != Phase.OPEN && phase != Phase.PAUSED && phase != Phase.DRAINING;
  }

  public void closeLane() {
    lane.close();
    lane = Lane.NONE;
    if (valve != null) {
      valve.close();
      valve = null;
    }
  }

  /** How many bytes of its requests may go now. If none, the lane is woken when some may. */
  public int room() {
    return valve == null ? Integer.MAX_VALUE : valve.room();
  }

  public boolean awaitsBandwidth() {
    return valve != null && valve.isWaiting();
  }

  /** For a WR or a run as it goes, with the requests that it begins. */
  public void onAsked(int opcode, int requests, int bytes) {
    tally.requests += requests;
    if (opcode == Opcode.READ) {
      tally.readBytes += bytes;
    } else {
      tally.sentBytes += bytes;
    }
    if (valve != null) {
      valve.charge(bytes);
    }
  }

  public void countSent(long bytes) {
    counters.add(Counter.BYTES_OUT, bytes);
    sentBytes += bytes;
  }

  public void countReceived(long bytes) {
    counters.add(Counter.BYTES_IN, bytes);
    receivedBytes += bytes;
  }

  public void logStall(String awaited) {
    LOG.debug("{} waits for {}", name, awaited);
  }

  /** A request has finished, or the peer has confirmed an answer. */
  public void onProgress() {
    if (phase != Phase.OPEN && !reviewDue) {
      reviewDue = true;
      timers.soon(review);
    }
  }

  /** Nothing more is sent or placed. Returns the first failure, which is the one to be told. */
  public Failure stop(Cause cause, String text) {
    if (failure == null) {
      failure = new Failure(cause, text);
    }
    lane.wake();
    return failure;
  }

  /** Stops it, and has its connection ended after the current handler. */
  public void fail(Cause cause, String text) {
    Failure why = stop(cause, text);
    Traffic.Supervisor told = supervisor;
    if (told != null) {
      timers.soon(() -> told.endConnection(why.cause(), why.text()));
    }
  }

  public void peerBrokeRule(String rule) {
    errors.report(Counter.PEER_PROTOCOL_ERRORS, name, rule);
    fail(Cause.PROTOCOL_ERROR, "the peer's daemon broke the protocol: " + rule);
  }

  public void countRequests(int opcode, int count) {
    if (Opcode.isSend(opcode)) {
      counters.add(Counter.MCM_MX_SEND, count);
    } else if (!Opcode.isAtomic(opcode)) {
      counters.add(opcode == Opcode.READ ? Counter.MCM_QP_READ : Counter.MCM_MX_WRITE, count);
    }
  }
}
