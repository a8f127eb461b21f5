package io.mpxyd.conformance.raw;

import io.mpxyd.conformance.run.Expect;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** A completion queue with a ring. Entries that have been read wait here until they are wanted. */
public final class Completions {
  public final ClientRing ring;
  public final int id;
  private final Session session;
  private final List<Entry> untaken = new ArrayList<>();
  private long read;

  Completions(Session session, ClientRing ring) {
    this.session = session;
    this.ring = ring;
    id =
        (int)
            session
                .call(ring.describe(Message.of(MixOp.RING_CQ_CREATE), MixQueue.RING_AT))
                .get(MixQueue.ID);
  }

  /** The oldest such entry. It reads no further than that one. */
  public Entry take(String what, Predicate<Entry> which) {
    session.await(
        what,
        () -> {
          boolean found = untaken.stream().anyMatch(which);
          while (!found && readOne()) {
            found = which.test(untaken.get(untaken.size() - 1));
          }
          return found;
        });
    Entry entry = untaken.stream().filter(which).findFirst().orElseThrow();
    untaken.remove(entry);
    return entry;
  }

  /** All that is published and has not been taken. */
  public List<Entry> untaken() {
    boolean more = true;
    while (more) {
      more = readOne();
    }
    return List.copyOf(untaken);
  }

  private boolean readOne() {
    long waiting = ring.ring.produced() - read;
    Expect.that(
        "unread entries of a completion ring",
        waiting >= 0 && waiting <= ring.ring.slots(),
        "0 to " + ring.ring.slots(),
        waiting);
    if (waiting > 0) {
      untaken.add(Entry.read(ring.ring.bytes(), ring.ring.slotAt(read)));
      ring.release(++read);
    }
    return waiting > 0;
  }
}
