package io.mpxyd.daemon.proxy.staging;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.memory.Spans;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A range of a client's staging, which holds a part of one request on its way in or out. */
public final class Piece {
  static final long UNDOUBTED = -1;

  public @Nullable Piece next;

  StagingPool.@Nullable Area area;
  public int offset;
  public int length;

  /** The pages that it frees. Of pieces that share a page, only the newest has it. */
  int firstPage;

  int pages;

  /** Slots of the copy ring that are kept for its orders, until those are given. */
  public int slots;

  /** The copy ring's position after its orders. */
  long copiedAt;

  /** The count of the last WR that needs it. */
  public long wr;

  /** On the sending side: what it counts against the endpoint's share. */
  int cost;

  /** Coming in, the count of its WR. Going out, its request's position. */
  public long subject;

  /** Coming in: how much of its request came before it, and whether a receive takes it. */
  public int earlierBytes;

  public boolean fillsReceive;

  /** The position of its first order that can fail. */
  long doubtedFrom;

  StagingPool.Area area() {
    return Objects.requireNonNull(area);
  }

  public Memory memory() {
    return area().region().memory();
  }

  public void addRange(int from, int bytes, Spans list) {
    list.add(memory(), (long) offset + from, bytes);
  }

  /** This and the next are little-endian, as all that is shared with a client. */
  public long word() {
    return Long.reverseBytes(memory().window(0).getLong(offset));
  }

  public void putWords(long first, long second) {
    memory()
        .window(0)
        .putLong(offset, Long.reverseBytes(first))
        .putLong(offset + Long.BYTES, Long.reverseBytes(second));
  }

  /** Takes over the other's pages, and starts at that offset in them. */
  @SuppressWarnings("ReferenceEquality")
  void takePages(Piece other, int at) {
    if (area != other.area) { // Storing a reference costs more than comparing one.
      area = other.area;
    }
    offset = at;
    firstPage = other.firstPage;
    pages = other.pages;
    other.pages = 0;
  }

  boolean pagesHold(int at, int bytes) {
    return pages > 0 && at + bytes <= (firstPage + pages) * StagingPool.PAGE_BYTES;
  }
}
