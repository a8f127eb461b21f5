package io.mpxyd.test.system;

import static io.mpxyd.test.tools.Program.soon;

import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** Work on a thread of its own. */
public final class Background<T> {
  private final FutureTask<T> task;
  private final Thread thread;

  private Background(Callable<T> work) {
    task = new FutureTask<>(work);
    thread = new Thread(task, "background");
    thread.setDaemon(true);
    thread.start();
  }

  public static <T> Background<T> call(Callable<T> work) {
    return new Background<>(work);
  }

  public static Background<Object> run(Runnable work) {
    return new Background<>(Executors.callable(work));
  }

  /** Returns once the thread sleeps, in the JVM or on a futex. */
  public Background<T> asleep() {
    soon()
        .until(
            () ->
                task.isDone()
                    || thread.getState() == Thread.State.TIMED_WAITING
                    || Stream.of(thread.getStackTrace())
                        .anyMatch(
                            frame ->
                                frame.getClassName().endsWith(".Futex")
                                    && frame.getMethodName().equals("await")));
    if (task.isDone()) {
      throw new AssertionError("it did not wait, but returned " + result());
    }
    return this;
  }

  public boolean isDone() {
    return task.isDone();
  }

  public void interrupt() {
    thread.interrupt();
  }

  /** Waits, and returns or throws what the work did. */
  public T result() {
    try {
      return task.get(SystemTestBase.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    } catch (ExecutionException failed) {
      if (failed.getCause() instanceof RuntimeException thrown) {
        throw thrown;
      }
      throw new AssertionError(failed.getCause());
    } catch (InterruptedException | TimeoutException stuck) {
      throw new AssertionError("stuck at " + Arrays.toString(thread.getStackTrace()), stuck);
    }
  }
}
