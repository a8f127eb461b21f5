package io.mpxyd.daemon.proxy;

import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.proxy.in.Answer;
import io.mpxyd.daemon.proxy.in.ProxyIn;
import io.mpxyd.daemon.proxy.out.RequestArrays;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.queue.Pool;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.daemon.proxy.queue.Targets;
import io.mpxyd.daemon.proxy.ring.RingOwner;
import io.mpxyd.daemon.proxy.ring.Rings;
import io.mpxyd.daemon.proxy.wire.WorkFrames;
import io.mpxyd.daemon.stats.Counters;
import io.mpxyd.daemon.stats.ErrorLog;

/** What all queue pairs share. */
public final class Proxy {
  final Counters counters;
  final ErrorLog errors;
  final RequestArrays windows = new RequestArrays();
  final WorkFrames.Scratch frames = new WorkFrames.Scratch();
  final ProxyIn.Shared shared;
  private final ProxySettings settings;
  private final Rings rings;

  public Proxy(
      ProxySettings settings,
      int fabricTimeoutMs,
      Rings rings,
      Counters counters,
      ErrorLog errors) {
    this.settings = settings;
    this.rings = rings;
    this.counters = counters;
    this.errors = errors;
    // One cut of its link can use up half of the time that a peer has for a refusal.
    shared =
        new ProxyIn.Shared(
            new Pool<>(Request::new), new Pool<>(Answer::new), new Targets(), 2L * fabricTimeoutMs);
  }

  public ProxySettings settings() {
    return settings;
  }

  /** For traffic other than a queue pair that lives as one does. */
  public PairState newState(RingOwner owner, Runnable review) {
    return new PairState(owner, counters, errors, review);
  }

  public Rings rings() {
    return rings;
  }

  public Pool<Request> requests() {
    return shared.requests();
  }

  /** Bounds the requests and answers that are kept for reuse. */
  public void keepSpare(long count) {
    windows.keepSpare(count / 2);
    shared.requests().keepSpare(count / 4);
    shared.answers().keepSpare(count / 4);
  }

  /** Windows, requests and answers that are held for any connection. */
  public int requestsHeld() {
    return windows.taken() + shared.requests().taken() + shared.answers().taken();
  }
}
