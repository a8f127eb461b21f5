package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.movers.Job;
import io.mpxyd.daemon.movers.Movers;
import io.mpxyd.protocol.Limits;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A link's large write, or its large read, as a job: the socket's calls, and any cipher. */
abstract class Transfer extends Job {
  final Stream stream;
  Spans spans = new Spans(0);
  int moved;

  private final Movers movers;
  private final Runnable done;
  private @Nullable IOException breakage;

  private Transfer(Stream stream, Movers movers, Runnable done) {
    this.stream = stream;
    this.movers = movers;
    this.done = done;
  }

  boolean isWorthOffering(int bytes) {
    return movers.isWorthOffering(this, bytes);
  }

  void await() {
    movers.finish(this);
  }

  /** Waits for it if it is out. Returns how much it has moved since the last call. */
  int finish() {
    await();
    int bytes = moved;
    moved = 0;
    return bytes;
  }

  /** Once it is done: throws, on the engine, what its work met. */
  void check() throws IOException {
    rethrow();
    if (breakage != null) {
      throw breakage;
    }
  }

  boolean isBroken() {
    return breakage != null || hasFailed();
  }

  abstract void move() throws IOException;

  @Override
  protected final void work() {
    breakage = null;
    try {
      move();
    } catch (IOException broken) {
      breakage = broken;
    }
  }

  @Override
  protected final void onDone() {
    done.run();
  }

  final void offer() {
    movers.offer(this);
  }

  /** One call of {@link Stream#write}. */
  static final class Write extends Transfer {
    Write(Stream stream, Movers movers, Runnable done) {
      super(stream, movers, done);
    }

    void start(Spans source) {
      spans = source;
      offer();
    }

    @Override
    void move() throws IOException {
      moved = stream.write(spans);
    }
  }

  /** Reads until the target is full, or the stream has no more. */
  static final class Read extends Transfer {
    boolean metEnd;

    Read(Stream stream, Movers movers, Runnable done) {
      super(stream, movers, done);
      spans = new Spans(Limits.MAX_SPANS);
    }

    void start(Spans target, int bytes) {
      spans.clear();
      spans.addFrom(target, bytes);
      offer();
    }

    /** Whether its last reading left the stream empty. */
    boolean ranDry() {
      return spans.bytes() > 0;
    }

    @Override
    void move() throws IOException {
      int got;
      do {
        got = stream.read(spans);
        spans.consume(Math.max(got, 0));
        moved += Math.max(got, 0);
      } while (got > 0 && spans.bytes() > 0);
      metEnd = got < 0;
    }
  }
}
