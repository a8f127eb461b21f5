package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Outflow;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.link.LinkFrames;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Frames on their way into a stream: headers and small payloads copied, large ones in place. */
final class Batch implements Outflow {
  private static final int ECHO_BYTES = 64;

  private final LinkSizes sizes;
  private final Memory staging;
  private final Spans spans = new Spans(LinkSizes.MAX_SPANS);

  /** Where the bytes of staging that are not yet in the spans begin, and end. */
  private int listed;

  private int end;
  private @Nullable Memory aside;

  // The turn of the connection that is being served.
  private int connection;
  private int limit;
  private int pieceBytes;
  private boolean borrowed;
  private boolean worked;

  Batch(LinkSizes sizes, Memory staging) {
    this.sizes = sizes;
    this.staging = staging;
  }

  void clear() {
    spans.clear();
    listed = 0;
    end = 0;
  }

  @Override
  public ByteBuffer buffer() {
    return staging.window(0);
  }

  @Override
  public int position() {
    return end;
  }

  @Override
  public void advanceTo(int offset) {
    end = offset;
  }

  int bytes() {
    return spans.bytes() + end - listed;
  }

  /** Whether any one more frame fits, and the echoes besides. */
  @Override
  public boolean hasRoom() {
    return copyRoom() >= sizes.copyBelowBytes()
        && bytes() < sizes.batchBytes()
        && spans.room() >= Limits.MAX_SPANS + 2;
  }

  @Override
  public int copyRoom() {
    return sizes.bufferBytes() - LinkFrames.MAX_HEADER_BYTES - ECHO_BYTES - end;
  }

  /**
   * Gives the connection a turn at this batch, which has that number. Returns whether it has more.
   */
  boolean serve(Seat.Flow flow, long number, int budgetBytes, int longestPiece) {
    Seat seat = flow.seat;
    connection = seat.theirNumber;
    limit = bytes() + budgetBytes;
    pieceBytes = longestPiece;
    borrowed = seat.borrowedBy == number;
    worked = false;
    boolean more = flow == seat.results ? seat.frames.writeResults(this) : seat.frames.write(this);
    seat.borrowedBy = borrowed ? number : seat.borrowedBy;
    seat.sentWork |= worked;
    return more;
  }

  @Override
  public int connection() {
    return connection;
  }

  @Override
  public int budgetBytes() {
    return limit - bytes();
  }

  @Override
  public int pieceBytes() {
    return pieceBytes;
  }

  @Override
  public int longestCopy() {
    return Math.min(pieceBytes, sizes.copyBelowBytes() - 1);
  }

  @Override
  public boolean hasBorrowed() {
    return borrowed;
  }

  @Override
  public void countWork() {
    worked = true;
  }

  @Override
  public void addPayload(Spans payload, boolean inOrder) {
    if (payload.bytes() < sizes.copyBelowBytes() && !(inOrder && borrowed)) {
      payload.copyTo(staging, end);
      end += payload.bytes();
    } else {
      unsent().addFrom(payload, payload.bytes());
      borrowed = true;
    }
  }

  Spans unsent() {
    spans.add(staging, listed, end - listed);
    listed = end;
    return spans;
  }

  /** Lets go of clients' memory. A begun frame must be finished, or the stream would be lost. */
  void copyAside() {
    int bytes = unsent().bytes();
    if (aside != null && spans.refersTo(aside)) {
      return;
    }
    if (aside == null || aside.size() < bytes) {
      aside = Memory.allocate(Math.max(bytes, 2 * sizes.batchBytes()));
    }
    spans.copyTo(aside, 0);
    spans.clear();
    spans.add(aside, 0, bytes);
  }
}
