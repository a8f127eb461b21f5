package io.mpxyd.daemon.proxy.queue;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.proxy.staging.Piece;
import io.mpxyd.daemon.proxy.staging.Pieces;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mcm.Wr;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The daemon's private, checked copy of a posted request. */
public final class Request extends Chain.Link<Request> {
  public static final long UNSENT = Long.MAX_VALUE;

  long id;
  int position;
  public int opcode;
  public boolean signalled;
  public boolean solicited;
  public int length;
  public long remoteAddress;
  public int key;
  public long swap;

  /** The immediate or an atomic's operand; once finished, what the completion reports. */
  public long value;

  public int status;
  public int completionFlags;

  /** The ring counts of its first and last WR, once sent. A receive has only the last. */
  public long firstWr;

  public long lastWr;

  // Nearly all requests have one span, which then lies in this object.
  private @Nullable Region region;
  private long offset;
  private @Nullable SpanList spans;
  private boolean several;

  void setSpan(@Nullable Region only, long at, int bytes) {
    if (region != only) { // Storing a reference costs more than comparing one.
      region = only;
    }
    offset = at;
    length = bytes;
    several = false;
  }

  void beginSpans() {
    setSpan(null, 0, 0);
    several = true;
    if (spans == null) {
      spans = new SpanList();
    }
    spans.clear();
  }

  void addSpan(Region next, long at, int bytes) {
    Objects.requireNonNull(spans).add(next, at, bytes);
    length += bytes;
  }

  public boolean regionsAreOpen() {
    if (region != null) {
      return region.isOpen();
    }
    return !several || Objects.requireNonNull(spans).regionsAreOpen();
  }

  /** Adds that part of the request's memory, which is open and, unless it is empty, mapped. */
  public void addRange(int from, int bytes, Spans list) {
    if (region != null && bytes > 0) {
      list.add(region.memory(), offset + from, bytes);
    } else if (several) {
      Objects.requireNonNull(spans).addRange(from, bytes, list);
    }
  }

  /** Forgets the spans after the first, if that holds so many bytes. */
  public void narrowTo(int bytes) {
    if (several) {
      Objects.requireNonNull(spans).narrow(this, bytes);
    }
  }

  /**
   * Whether its answer is stored in its memory: a READ's, or the result of an atomic with a span.
   */
  public boolean bringsData() {
    return opcode == Opcode.READ || (region != null && Opcode.isAtomic(opcode));
  }

  /** Whether its bytes go through staging, as any in a registered region must. */
  public boolean isStaged() {
    if (region != null) {
      return length > 0 ? !region.isMapped() : Opcode.isAtomic(opcode);
    }
    return several
        && length > 0
        && (mostSpans() > Limits.MAX_SPANS || !Objects.requireNonNull(spans).regionsAreMapped());
  }

  public int mostSpans() {
    return several ? Math.max(Limits.MAX_SPANS, Objects.requireNonNull(spans).count()) : 1;
  }

  /** Orders the copies between the piece and the request's memory, from that byte of it on. */
  public void orderCopies(Pieces holder, int kind, int from, Piece staging) {
    if (region != null) {
      holder.order(kind, region, offset + from, staging, 0, staging.length);
    } else {
      Objects.requireNonNull(spans).orderCopies(holder, kind, from, staging);
    }
  }

  /** Takes over all that the other's completion reports. */
  public Request copyOutcome(Request other) {
    id = other.id;
    position = other.position;
    opcode = other.opcode;
    length = other.length;
    value = other.value;
    status = other.status;
    completionFlags = other.completionFlags;
    return this;
  }

  public void fail(int wcStatus, boolean deliveryUnknown) {
    status = wcStatus;
    completionFlags |= deliveryUnknown ? CompletionSlot.DELIVERY_UNKNOWN : 0;
  }

  /** One that was faulty as it was posted keeps that status. */
  public void failUnlessFaulty(int wcStatus) {
    fail(status == WcStatus.SUCCESS ? wcStatus : status, firstWr != UNSENT);
  }

  /** What one that has failed for its own memory needed. */
  public String lack() {
    return status == WcStatus.LOCAL_LENGTH
        ? "one span of 8 bytes, for the result of its atomic"
        : "a region that has been closed: keep a region open until its requests end";
  }

  /** Whether it is a READ that has the WR with that count, and room for so many bytes. */
  public boolean awaitsData(long wr, long bytes) {
    return opcode == Opcode.READ && wr >= firstWr && wr <= lastWr && bytes <= length;
  }

  /** Some of it has landed. After a cut, the counts of WRs may no longer show that. */
  public void markPartlyDelivered() {
    completionFlags |= CompletionSlot.DELIVERY_UNKNOWN;
  }

  int reportedFlags() {
    return status == WcStatus.SUCCESS
        ? completionFlags & ~CompletionSlot.DELIVERY_UNKNOWN
        : completionFlags;
  }

  /** Fills in what only its first WR carries. */
  public void describe(Wr wr) {
    wr.total = length;
    wr.solicited = solicited;
    wr.immediate = (int) value;
    if (!Opcode.isSend(opcode)) {
      wr.remoteAddress = remoteAddress;
      wr.key = key;
      wr.operand = value;
      wr.swap = swap;
    }
  }
}
