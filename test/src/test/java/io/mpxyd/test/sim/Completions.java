package io.mpxyd.test.sim;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;

/** A client's completion queue, which hands each entry to its side of a connection. */
final class Completions {
  final ClientRing ring;
  int id;
  private final Program program;
  private long consumed;
  private boolean wasFull;

  Completions(Program program, Runnable then) {
    this.program = program;
    ring = program.memory.newRing(program.world.dice.of(1, 2, 4, 64), CompletionSlot.BYTES);
    ByteBuffer request = Mix.message(MixOp.RING_CQ_CREATE);
    ring.describe(request, MixQueue.RING_AT);
    program.queues.add(this);
    program.socket.call(
        request,
        response -> {
          id = MixQueue.ID.get(response);
          then.run();
        });
  }

  boolean isDrained() {
    return consumed == ring.ring().produced();
  }

  /** Whether that side's last entry waits here, or may have been held up for want of room. */
  boolean showsEndOf(int token) {
    long produced = ring.ring().produced();
    for (long position = consumed; position < produced; position++) {
      Entry entry = Entry.read(ring.ring().bytes(), ring.ring().slotAt(position));
      if (entry.token() == token && entry.kind() == CompletionSlot.KIND_ENDED) {
        return true;
      }
    }
    return wasFull || produced - consumed == ring.ring().slots();
  }

  void drain(int limit) {
    long waiting = ring.ring().produced() - consumed;
    wasFull |= waiting == ring.ring().slots();
    Violation.unless(
        waiting >= 0 && waiting <= ring.ring().slots(), program, "a completion queue has overrun");
    if (waiting > 0) {
      program.catchUp();
    }
    for (long left = Math.min(waiting, limit); left > 0; left--) {
      Entry entry = Entry.read(ring.ring().bytes(), ring.ring().slotAt(consumed++));
      program.world.absorb(entry.hashCode());
      program.sideWithToken(entry.token()).onEntry(entry);
    }
    if (waiting > 0) {
      ring.release(consumed);
    }
  }

  void free() {
    program.socket.call(Mix.message(MixOp.CQ_FREE, id), response -> release());
  }

  void release() {
    program.queues.remove(this);
    ring.block().poison();
  }
}
