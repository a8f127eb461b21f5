package io.mpxyd.daemon.stream;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.daemon.memory.Spans;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One direction's ring, and the larger one that is to follow it. */
final class Growth {
  ByteRing ring;

  /** Null for a first ring, which lies in the stream's own memory. */
  private @Nullable Loan loan;

  private @Nullable Loan offered;

  Growth(ByteRing first) {
    ring = first;
  }

  /** False unless it is larger, and no other waits. */
  boolean offer(Loan larger) {
    boolean fits = offered == null && larger.memory().size() > ring.size;
    if (fits) {
      offered = larger;
    }
    return fits;
  }

  @Nullable ByteRing offered() {
    return offered == null ? null : ByteRing.grown(offered.memory());
  }

  /** The earlier ring is not touched again. */
  void adopt() {
    ring = Objects.requireNonNull(offered());
    if (loan != null) {
      loan.giveBack();
    }
    loan = offered;
    offered = null;
  }

  void close() {
    if (offered != null) {
      adopt();
    }
    if (loan != null) {
      loan.giveBack();
    }
  }

  void addRange(long position, int count, Spans spans) {
    int first = ring.inARow(position, count);
    spans.clear();
    spans.add(ring.memory, (long) ring.offset + ring.index(position), first);
    spans.add(ring.memory, ring.offset, count - first);
  }
}
