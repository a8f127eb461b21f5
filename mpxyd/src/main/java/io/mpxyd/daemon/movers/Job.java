package io.mpxyd.daemon.movers;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A piece of bulk work that any thread can do. It is reused, and out once at a time. */
public abstract class Job {
  enum State {
    IDLE,
    OFFERED,
    TAKEN,
    DONE
  }

  final AtomicReference<State> state = new AtomicReference<>(State.IDLE);
  long offeredAt;
  private @Nullable Throwable failure;

  /** From its offer until just before {@link #onDone}. */
  public final boolean isOut() {
    return state.get() != State.IDLE;
  }

  public final boolean hasFailed() {
    return failure != null;
  }

  /** Once it is done: throws, on the engine, what its work threw. */
  public final void rethrow() {
    if (failure instanceof RuntimeException fault) {
      throw fault;
    } else if (failure instanceof Error fatal) {
      throw fatal;
    }
  }

  /** On any thread, so it touches nothing that the engine does meanwhile. */
  protected abstract void work();

  /** On the engine, and never inside a handler. */
  protected abstract void onDone();

  final boolean take() {
    return state.compareAndSet(State.OFFERED, State.TAKEN);
  }

  final void run() {
    failure = null;
    try {
      work();
    } catch (RuntimeException | Error thrown) {
      failure = thrown;
    }
    state.set(State.DONE);
  }
}
