package io.mpxyd.daemon.proxy;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.daemon.memory.Grant;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.WcStatus;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The daemon's private, checked copy of a posted request; or an answer that a peer is owed. */
final class Request {
  static final long UNSENT = Long.MAX_VALUE;

  @Nullable Request next;
  long id;
  int position;
  int opcode;
  boolean signalled;
  int length;
  long remoteAddress;
  int key;
  long swap;

  /** The immediate or an atomic's operand; once finished, what the completion reports. */
  long value;

  int status;
  int completionFlags;

  /**
   * The ring counts of its first and last WR, once sent. For an answer: of its WC and its WR. A
   * receive has only the last.
   */
  long firstWr;

  long lastWr;

  /** For an answer to a READ: the grant to read through, at {@link #offset}. */
  @Nullable Grant grant;

  long offset;

  /** For an answer: the staging that holds its data or its value, if any does. */
  @Nullable Piece piece;

  // Nearly all requests have one span, which then lies in this object.
  private @Nullable Region region;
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

  boolean regionsAreOpen() {
    if (region != null) {
      return region.isOpen();
    }
    return !several || Objects.requireNonNull(spans).regionsAreOpen();
  }

  /** Adds that part of the request's memory, which is open and, unless it is empty, mapped. */
  void addRange(int from, int bytes, Spans list) {
    if (region != null && bytes > 0) {
      list.add(region.memory(), offset + from, bytes);
    } else if (several) {
      Objects.requireNonNull(spans).addRange(from, bytes, list);
    }
  }

  /** Whether any of its bytes lie in a registered region. */
  boolean isStaged() {
    if (region != null) {
      return !region.isMapped() && length > 0;
    }
    return several && length > 0 && !Objects.requireNonNull(spans).regionsAreMapped();
  }

  int mostSpans() {
    return several ? Limits.MAX_SPANS : 1;
  }

  /** Orders the copies between the piece and the request's memory, from that byte of it on. */
  void orderCopies(Pieces holder, int kind, int from, Piece staging) {
    if (region != null) {
      holder.order(kind, region, offset + from, staging, 0, staging.length);
    } else {
      Objects.requireNonNull(spans).orderCopies(holder, kind, from, staging);
    }
  }

  /** Takes over all that the other's completion reports. */
  Request copyOutcome(Request other) {
    id = other.id;
    position = other.position;
    opcode = other.opcode;
    length = other.length;
    value = other.value;
    status = other.status;
    completionFlags = other.completionFlags;
    return this;
  }

  void fail(int wcStatus, boolean deliveryUnknown) {
    status = wcStatus;
    completionFlags |= deliveryUnknown ? CompletionSlot.DELIVERY_UNKNOWN : 0;
  }

  /** Some of it has landed. After a cut, the counts of WRs may no longer show that. */
  void markPartlyDelivered() {
    completionFlags |= CompletionSlot.DELIVERY_UNKNOWN;
  }

  int reportedFlags() {
    return status == WcStatus.SUCCESS
        ? completionFlags & ~CompletionSlot.DELIVERY_UNKNOWN
        : completionFlags;
  }
}
