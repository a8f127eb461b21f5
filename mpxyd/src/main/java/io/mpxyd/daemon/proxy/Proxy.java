package io.mpxyd.daemon.proxy;

import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Counters;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.Opcode;
import java.util.ArrayList;
import java.util.List;

/** What all queue pairs share: the rings being polled, what awaits publishing, and the pools. */
public final class Proxy {
  /** A ring that has not moved for this long is left to its doorbell. */
  private static final long WATCH_NANOS = 2_000_000;

  final ProxySettings settings;

  /** How long a peer may take over a refusal. One cut of its link can use up half of this. */
  final long refusalTimeoutMs;

  final Timers timers;
  final Counters counters;
  final ErrorLog errors;
  final RequestPool pool = new RequestPool();

  /** Good for one call. */
  final Run run = new Run();

  private final List<RingWatch> watched = new ArrayList<>();
  private final List<CompletionQueue> changedCompletions = new ArrayList<>();
  private final List<WorkQueue> changedQueues = new ArrayList<>();
  private final List<CopyRing> changedCopies = new ArrayList<>();

  public Proxy(
      ProxySettings settings,
      int fabricTimeoutMs,
      Timers timers,
      Counters counters,
      ErrorLog errors) {
    this.settings = settings;
    refusalTimeoutMs = 2L * fabricTimeoutMs;
    this.timers = timers;
    this.counters = counters;
    this.errors = errors;
  }

  public ProxySettings settings() {
    return settings;
  }

  /** Bounds the requests that are kept for reuse. */
  public void keepSpare(long requests) {
    pool.keepSpare(requests);
  }

  /** Requests and answers that are held for any connection. */
  public int requestsHeld() {
    return pool.taken();
  }

  /** Looks at the recently active rings. Returns whether any had moved. */
  public boolean poll() {
    return sweep(timers.now() - WATCH_NANOS);
  }

  /** Leaves every ring to its doorbell, before a sleep. False if one moved meanwhile. */
  public boolean unwatchAll() {
    return !sweep(Long.MAX_VALUE);
  }

  /** Shows clients what has finished, and wakes those that sleep. */
  public void publish() {
    // A client makes the copies that it has been ordered before it looks at a completion.
    for (int i = 0; i < changedCopies.size(); i++) {
      changedCopies.get(i).publish();
    }
    changedCopies.clear();
    // Completions go first: if we die in between, a released slot must not hide a lost completion.
    for (int i = 0; i < changedCompletions.size(); i++) {
      changedCompletions.get(i).publish();
    }
    changedCompletions.clear();
    for (int i = 0; i < changedQueues.size(); i++) {
      changedQueues.get(i).publish();
    }
    changedQueues.clear();
  }

  void watch(RingWatch watch) {
    watched.add(watch);
  }

  void changed(CompletionQueue queue) {
    changedCompletions.add(queue);
  }

  void changed(WorkQueue queue) {
    changedQueues.add(queue);
  }

  void countRequest(int opcode) {
    if (Opcode.isSend(opcode)) {
      counters.increment(Counter.MCM_MX_SEND);
    } else if (Opcode.isWrite(opcode)) {
      counters.increment(Counter.MCM_MX_WRITE);
    } else if (opcode == Opcode.READ) {
      counters.increment(Counter.MCM_QP_READ);
    }
  }

  void changed(CopyRing ring) {
    changedCopies.add(ring);
  }

  private boolean sweep(long idleBefore) {
    boolean moved = false;
    for (int i = 0; i < watched.size(); ) {
      RingWatch watch = watched.get(i);
      moved |= watch.poll(idleBefore);
      if (watch.staysListed()) {
        i++;
      } else {
        watched.set(i, watched.get(watched.size() - 1));
        watched.remove(watched.size() - 1);
      }
    }
    return moved;
  }
}
