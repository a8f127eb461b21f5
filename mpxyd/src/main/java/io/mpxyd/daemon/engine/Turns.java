package io.mpxyd.daemon.engine;

import io.mpxyd.channel.YieldPolicy;
import io.mpxyd.daemon.engine.linux.Poller;
import io.mpxyd.daemon.time.Timers;

/**
 * Runs the engine's turns: back to back under load, yielding between them for a while, then asleep.
 */
final class Turns {
  /** A sleep costs the next message tens of microseconds, so a pause this short is sat out. */
  private static final long PATIENCE_NANOS = 500_000;

  private static final long LONGEST_SLEEP_MS = 60_000;

  private final Engine engine;
  private final Poller poller;
  private final Timers timers;
  private final YieldPolicy policy;
  private final ReplyWait replyWait = new ReplyWait();
  private final long started = System.nanoTime();
  private long now = started;
  private long lastWork = started;
  private boolean sleepy;
  private boolean backlog;
  private boolean hurried;

  Turns(Engine engine, Poller poller, boolean polls) {
    this.engine = engine;
    this.poller = poller;
    this.timers = engine.timers();
    this.policy = new YieldPolicy(polls ? PATIENCE_NANOS : 0);
  }

  void takeOne() {
    timers.advanceTo(now - started);
    if (sleepy) {
      engine.expectSleep();
    }
    boolean sent = engine.transmit();
    boolean maySleep = sleepy && !sent && engine.prepareToSleep();
    // A new message within this host need not wait for a system call; but the next turn makes one.
    hurried = !hurried && !backlog && engine.hasBacklog();
    boolean received = maySleep ? sleep() : !hurried && poller.poll();
    received |= engine.settle();
    boolean worked = sent || received;
    now = System.nanoTime();
    replyWait.onTurn(engine.foundPosts, received, now);
    if (worked) {
      engine.busyNanos += now - started - timers.now();
    }
    if (worked || engine.expectsSilentWork()) {
      lastWork = now;
    }
    sleepy = !policy.shouldYield(lastWork, now);
    backlog = engine.hasBacklog();
    if (!sleepy && !backlog && !replyWait.keepsCore(now)) {
      now = policy.yieldCore(now);
    }
  }

  private boolean sleep() {
    long nanos = Math.min(timers.nextDeadline() - timers.now(), LONGEST_SLEEP_MS * 1_000_000);
    int ready = poller.await((int) Math.max(0, (nanos + 999_999) / 1_000_000));
    timers.advanceTo(System.nanoTime() - started);
    return poller.dispatch(ready);
  }
}
