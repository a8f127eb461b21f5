package io.mpxyd.test.fuzz;

import io.mpxyd.daemon.fabric.tcp.Stream;
import io.mpxyd.daemon.memory.Spans;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/** One end of a stream in memory. */
final class Pipe implements Stream {
  private final ArrayDeque<ByteBuffer> arrived = new ArrayDeque<>();
  private final Rig rig;
  private Pipe other;
  private Stream.Events events;
  private boolean ended;
  private boolean closed;
  private boolean full;
  private boolean awaitsRoom;

  Pipe(Rig rig) {
    this.rig = rig;
  }

  Pipe otherEnd() {
    other = new Pipe(rig);
    other.other = this;
    return other;
  }

  /** From now on the two ends hear nothing of each other, so the test can speak for the peer. */
  void takeOver() {
    other.other = null;
    other = null;
  }

  void inject(ByteBuffer bytes) {
    if (bytes.hasRemaining()) {
      arrived.add(bytes);
    }
  }

  void setFull(boolean takesNothing) {
    full = takesNothing;
  }

  /** Returns whether there was anything to tell. */
  boolean dispatch() {
    boolean writable = !closed && awaitsRoom && !full;
    if (writable) {
      awaitsRoom = false;
      events.onWritable();
    }
    boolean readable = !closed && events != null && (ended || !arrived.isEmpty());
    if (readable) {
      events.onReadable();
    }
    return writable || readable;
  }

  @Override
  public void setEvents(Stream.Events owner) {
    events = owner;
  }

  @Override
  public int read(Spans target) {
    if (arrived.isEmpty()) {
      return ended ? -1 : 0;
    }
    ByteBuffer next = arrived.element();
    int start = next.position();
    for (int i = 0; i < target.count() && next.hasRemaining(); i++) {
      int count = Math.min(next.remaining(), target.length(i));
      target.memory(i).slice(target.offset(i), count).put(0, next, next.position(), count);
      next.position(next.position() + count);
    }
    if (!next.hasRemaining()) {
      arrived.remove();
    }
    return next.position() - start;
  }

  @Override
  public int write(Spans source) {
    if (full) {
      awaitsRoom = true;
      return 0;
    }
    ByteBuffer copy = ByteBuffer.allocate(source.bytes());
    for (int i = 0; i < source.count(); i++) {
      copy.put(source.memory(i).slice(source.offset(i), source.length(i)));
    }
    if (other != null) {
      rig.meddler.apply(copy.flip()).forEach(other::inject);
    }
    return source.bytes();
  }

  @Override
  public void close() {
    closed = true;
    if (other != null) {
      other.ended = true;
    }
  }
}
