package io.mpxyd.daemon.movers;

import io.mpxyd.daemon.movers.Job.State;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.stat.Row;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Offers bulk work to further threads, and hands the results back in the engine's turn. The engine
 * does what they leave, so no job depends on a thread that has yet to wake.
 */
public final class Movers {
  /** Handing over less would cost more than it saves. */
  public static final int LEAST_JOB_BYTES = 128 << 10;

  /** About what it takes to wake a thread on a free core. */
  private static final long PATIENCE_NANOS = 100_000;

  private static final long RIVALRY_NANOS = 10_000_000;

  private final Timers timers;

  /** It may also hold jobs that the engine has taken since. */
  private final Queue<Job> offered = new ConcurrentLinkedQueue<>();

  private final ArrayDeque<Job> out = new ArrayDeque<>();
  private volatile boolean engineSleeps;
  private @Nullable Crew crew;
  private int leastJobBytes = Integer.MAX_VALUE;
  private @Nullable Job lastAsker;
  private long rivalsUntil;

  public Movers(Timers timers) {
    this.timers = timers;
  }

  /** Before the first turn. Until then no work is large enough to be a job. */
  public void employ(Crew threads, int leastBytes) {
    crew = threads;
    leastJobBytes = leastBytes;
  }

  /** The engine and the crew. */
  public int threads() {
    return 1 + crew().size();
  }

  public int leastJobBytes() {
    return leastJobBytes;
  }

  /** For work that cannot be split, and so gains only while the engine has more of its kind. */
  public boolean isWorthOffering(Job job, int bytes) {
    if (bytes < leastJobBytes) {
      return false;
    }
    if (job != lastAsker) {
      rivalsUntil = lastAsker == null ? 0 : timers.now() + RIVALRY_NANOS;
      lastAsker = job;
    }
    return timers.now() < rivalsUntil;
  }

  public void offer(Job job) {
    job.offeredAt = timers.now();
    job.state.set(State.OFFERED);
    out.add(job);
    offered.add(job);
    crew().call();
  }

  /** Afterwards its work is over, if it is out. Its onDone still follows. */
  public void finish(Job job) {
    if (job.take()) {
      job.run();
    }
    while (job.state.get() == State.TAKEN) {
      crew().giveTime();
    }
  }

  /** For the crew. Null if nothing is on offer. */
  public @Nullable Job take() {
    Job job = offered.poll();
    while (job != null && !job.take()) {
      job = offered.poll();
    }
    return job;
  }

  /** For the crew, with a job that it has taken. */
  public void run(Job job) {
    job.run();
    if (engineSleeps) {
      engineSleeps = false;
      crew().wakeEngine();
    }
  }

  /** For the crew, before it sleeps. */
  public boolean hasOffers() {
    return !offered.isEmpty();
  }

  /** Hands back what is done. It comes before the timers, which end what those results break. */
  public boolean collect() {
    boolean any = false;
    for (int left = out.size(); left > 0; left--) {
      Job job = out.remove();
      if (job.state.compareAndSet(State.DONE, State.IDLE)) {
        any = true;
        job.onDone();
      } else {
        out.add(job);
      }
    }
    return any;
  }

  /** Takes one job that the crew has left. */
  public boolean help() {
    if (out.isEmpty()) {
      return false;
    }
    engineSleeps = false;
    Job job = needsHelp() ? take() : null;
    if (job != null) {
      job.run();
    }
    return job != null;
  }

  public boolean hasBacklog() {
    return !out.isEmpty() && (needsHelp() || out.element().state.get() == State.DONE);
  }

  /** From now on a job that is done wakes the engine. False if one needs it already. */
  public boolean prepareToSleep() {
    if (out.isEmpty()) {
      lastAsker = null; // Lest it keep a closed link alive.
      return true;
    }
    engineSleeps = true;
    return out.stream().allMatch(job -> job.state.get() == State.TAKEN);
  }

  public void describe(Consumer<Row> rows) {
    if (crew != null) {
      crew.describe(rows);
    }
  }

  private boolean needsHelp() {
    Job oldest = offered.peek();
    return oldest != null
        && (out.size() > crew().size() || timers.now() - oldest.offeredAt >= PATIENCE_NANOS);
  }

  private Crew crew() {
    return Objects.requireNonNull(crew);
  }
}
