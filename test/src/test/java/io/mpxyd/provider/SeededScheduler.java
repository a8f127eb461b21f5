package io.mpxyd.provider;

import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/**
 * Runs real threads one at a time, in an order that a seed decides and on a clock of its own. A
 * step is any taking of a lock, wait, or use of the socket. Time passes only with steps, or when
 * nothing can run.
 */
final class SeededScheduler extends Scheduler {
  private static final long STEP_NANOS = 10_000;
  private static final long END_NANOS = TimeUnit.MINUTES.toNanos(10);
  static final long NEVER = Long.MAX_VALUE;

  /** What runs between threads' steps: the daemon. */
  interface Background {
    /** When it next has something to do. */
    long dueAt();

    void step();
  }

  /** One thread. */
  final class Task {
    private final String name;
    private final Semaphore turn = new Semaphore(0);
    private BooleanSupplier canRun = () -> true;
    private long wakeAt = NEVER;
    private boolean interruptDue;
    boolean done;

    /** How often it has waited for something other than a lock. */
    int waits;

    Task(String name) {
      this.name = name;
    }

    void interrupt() {
      interruptDue = true;
    }

    /** Returns whether it had been interrupted. */
    boolean clearInterrupt() {
      boolean was = Thread.interrupted() || interruptDue;
      interruptDue = false;
      return was;
    }

    @Override
    public String toString() {
      return name;
    }
  }

  /** Ends the threads of a run that has failed. */
  private static final class Abandoned extends Error {
    private static final long serialVersionUID = 1;
  }

  final SplittableRandom random;
  long steps;
  Runnable onStep = () -> {};
  Background background;
  private final List<Task> tasks = new ArrayList<>();
  private final CompletableFuture<Object> result = new CompletableFuture<>();
  private Task current;
  private long now;

  SeededScheduler(long seed) {
    random = new SplittableRandom(seed);
  }

  /** Returns once all threads have ended, and throws what the first to fail threw. */
  void run(Runnable main) throws Exception {
    current = spawn("main", main);
    current.turn.release();
    result.get(60, TimeUnit.SECONDS);
  }

  Task current() {
    return current;
  }

  Task spawn(String name, Runnable work) {
    Task task = new Task(name);
    tasks.add(task);
    Threads.start(
        name,
        () -> {
          try {
            awaitTurn(task);
            work.run();
            task.done = true;
            tasks.remove(task);
            passOn();
          } catch (RuntimeException | Error failure) {
            fail(failure);
          }
        });
    return task;
  }

  /** One step, which lasts until the condition holds or the time has come. */
  void block(BooleanSupplier until, long wakeAt) {
    if (result.isDone()) {
      throw new Abandoned();
    }
    Task self = current;
    self.canRun = until;
    self.wakeAt = wakeAt;
    try {
      passOn();
    } catch (RuntimeException | AssertionError failure) {
      fail(failure); // The watcher would take it for a fault of the daemon's.
    }
    awaitTurn(self);
  }

  void step() {
    block(() -> true, NEVER);
  }

  void sleep(long nanos) {
    block(() -> false, now + nanos);
  }

  @Override
  long now() {
    return now;
  }

  @Override
  void start(String name, Runnable work) {
    spawn(name, work);
  }

  @Override
  ReentrantLock newLock() {
    return new SteppingLock();
  }

  private void fail(Throwable failure) {
    if (result.completeExceptionally(failure)) {
      tasks.forEach(task -> task.turn.release());
    }
  }

  private void awaitTurn(Task self) {
    self.turn.acquireUninterruptibly();
    if (result.isDone()) {
      throw new Abandoned();
    }
    if (self.interruptDue) {
      self.interruptDue = false;
      Thread.currentThread().interrupt();
    }
  }

  private void passOn() {
    while (!tasks.isEmpty()) {
      steps++;
      now += STEP_NANOS;
      onStep.run();
      List<Task> ready =
          tasks.stream().filter(task -> task.wakeAt <= now || task.canRun.getAsBoolean()).toList();
      int choices = ready.size() + (background.dueAt() <= now ? 1 : 0);
      if (choices == 0) {
        long next = tasks.stream().mapToLong(task -> task.wakeAt).min().orElseThrow();
        now = Math.min(next, background.dueAt());
      } else {
        int choice = random.nextInt(choices);
        if (choice < ready.size()) {
          current = ready.get(choice);
          current.turn.release();
          return;
        }
        background.step();
      }
      if (now > END_NANOS) {
        throw new AssertionError("these wait for ever: " + tasks);
      }
    }
    result.complete(this);
  }

  @SuppressWarnings("serial")
  private final class SteppingLock extends ReentrantLock {
    private Task owner;
    private int holds;

    @Override
    public void lock() {
      if (owner != current) {
        block(() -> owner == null, NEVER);
        owner = current;
      }
      holds++;
    }

    @Override
    public void unlock() {
      if (--holds == 0) {
        owner = null;
      }
    }

    @Override
    public Condition newCondition() {
      int[] signals = {0};
      return (Condition)
          Proxy.newProxyInstance(
              Condition.class.getClassLoader(),
              new Class<?>[] {Condition.class},
              (self, method, arguments) -> {
                if (owner != current) {
                  fail(new AssertionError(method.getName() + " without the lock"));
                }
                return switch (method.getName()) {
                  case "signalAll" -> signals[0]++;
                  case "awaitNanos" -> await(signals, (long) arguments[0]);
                  default -> throw new UnsupportedOperationException(method.getName());
                };
              });
    }

    private long await(int[] signals, long nanos) throws InterruptedException {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      Task self = current;
      long deadline = now + nanos;
      int seen = signals[0];
      int held = holds;
      self.waits++;
      owner = null;
      holds = 0;
      block(() -> signals[0] != seen || self.interruptDue, deadline);
      lock();
      holds = held;
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      return deadline - now;
    }
  }
}
