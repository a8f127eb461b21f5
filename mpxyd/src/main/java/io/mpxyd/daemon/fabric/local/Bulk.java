package io.mpxyd.daemon.fabric.local;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.memory.Spans;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A large payload on its way through the movers: waiting for its turn, or being copied. */
final class Bulk {
  final boolean isResult;

  private final Spans target;
  private final Spans source;
  private final Landing landing;
  private final List<Runnable> waiters = new ArrayList<>();
  private @Nullable SplitCopy copy;

  /** Its memory may be gone. */
  private boolean over;

  Bulk(Spans target, Spans source, Landing landing, boolean isResult) {
    this.target = new Spans(target.count());
    this.target.addFrom(target, source.bytes());
    this.source = new Spans(source.count());
    this.source.addFrom(source, source.bytes());
    this.landing = landing;
    this.isResult = isResult;
  }

  int bytes() {
    return source.bytes();
  }

  boolean uses(Memory memory) {
    return target.refersTo(memory) || source.refersTo(memory);
  }

  /** Runs that once nothing touches its memory. */
  void whenOver(Runnable action) {
    if (over) {
      action.run();
    } else {
      waiters.add(action);
    }
  }

  void start(SplitCopy through, Runnable done) {
    if (over) {
      done.run();
    } else {
      copy = through;
      through.start(target, source, done);
    }
  }

  /** Copies what is left now. */
  void finish() {
    if (!over) {
      if (copy == null) {
        target.copyRange(source, 0, bytes() - 1);
      } else {
        copy.finish();
      }
      VarHandle.releaseFence(); // A program may poll on the final byte.
      target.copyRange(source, bytes() - 1, bytes());
      end();
    }
  }

  /** Lets go of its memory. Unless it has landed, it must not afterwards. */
  void abandon() {
    if (copy != null && !over) {
      copy.finish();
    }
    end();
  }

  /** Once start's done has run. */
  void land() {
    if (copy != null) {
      copy.rethrow();
    }
    if (landing.mayContinue()) {
      finish();
      landing.landed();
    }
  }

  private void end() {
    over = true;
    waiters.forEach(Runnable::run);
    waiters.clear();
  }
}
