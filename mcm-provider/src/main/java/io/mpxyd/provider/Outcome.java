package io.mpxyd.provider;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.Condition;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Something that succeeds or fails once: whichever is said first stands. Any thread may read it.
 * All else needs the {@link Monitor}'s lock, under which its followers run too.
 */
final class Outcome<T> {
  final Condition known;
  private final List<Runnable> followers = new ArrayList<>(0);
  private volatile @Nullable T value;
  private volatile @Nullable Failure failure;

  Outcome(Condition known) {
    this.known = known;
  }

  boolean isKnown() {
    return value != null || failure != null;
  }

  /** Null unless it has succeeded. */
  @Nullable T value() {
    return value;
  }

  /** Null unless it has failed. */
  @Nullable Failure failure() {
    return failure;
  }

  /** It must be known. Throws if it failed. */
  T get() {
    Failure why = failure;
    if (why != null) {
      throw why.exception();
    }
    return Objects.requireNonNull(value);
  }

  void succeed(T result) {
    if (!isKnown()) {
      value = result;
      tell();
    }
  }

  void fail(Failure why) {
    if (!isKnown()) {
      failure = why;
      tell();
    }
  }

  /** Runs the follower once this is known, which may be now. A follower must not wait. */
  void then(Runnable follower) {
    if (isKnown()) {
      follower.run();
    } else {
      followers.add(follower);
    }
  }

  void onSuccess(Consumer<T> follower) {
    then(() -> Optional.ofNullable(value).ifPresent(follower));
  }

  void onFailure(Consumer<Failure> follower) {
    then(() -> Optional.ofNullable(failure).ifPresent(follower));
  }

  /** Ends as the other does, unless it has ended by then. */
  Outcome<T> follow(Outcome<T> other) {
    other.onSuccess(this::succeed);
    other.onFailure(this::fail);
    return this;
  }

  private void tell() {
    known.signalAll();
    followers.forEach(Runnable::run);
    followers.clear();
  }
}
