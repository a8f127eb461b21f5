package io.mpxyd.provider;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The one completion object of a queue, filled in again for each entry. */
final class CompletionView implements Completion {
  long id;
  long value;
  int length;
  private int outcome;
  private @Nullable RingEndpoint endpoint;

  void set(@Nullable RingEndpoint owner, int kindStatusAndFlags) {
    if (endpoint != owner) { // Storing a reference costs more than comparing one.
      endpoint = owner;
    }
    outcome = kindStatusAndFlags;
  }

  void setFlushed(@Nullable RingEndpoint owner, long requestId, int opcode, boolean unknown) {
    id = requestId;
    value = 0;
    length = 0;
    int flags = unknown ? CompletionSlot.DELIVERY_UNKNOWN : 0;
    set(owner, CompletionSlot.outcome(opcode, WcStatus.FLUSHED, flags));
  }

  @Override
  public long id() {
    return id;
  }

  @Override
  public Endpoint endpoint() {
    if (endpoint == null) {
      throw Checks.invalid("a receive that was flushed from a shared queue has no endpoint");
    }
    return endpoint;
  }

  @Override
  public Operation operation() {
    return switch (CompletionSlot.kind(outcome)) {
      case Opcode.SEND, Opcode.SEND_WITH_IMM -> Operation.SEND;
      case Opcode.WRITE, Opcode.WRITE_WITH_IMM -> Operation.WRITE;
      case Opcode.READ -> Operation.READ;
      case Opcode.FETCH_AND_ADD -> Operation.FETCH_AND_ADD;
      case Opcode.COMPARE_AND_SWAP -> Operation.COMPARE_AND_SWAP;
      case CompletionSlot.KIND_RECEIVE_WRITE -> Operation.RECEIVE_WRITE;
      default -> Operation.RECEIVE;
    };
  }

  @Override
  public Status status() {
    return switch (CompletionSlot.status(outcome)) {
      case WcStatus.SUCCESS -> Status.SUCCESS;
      case WcStatus.LOCAL_LENGTH -> Status.RECEIVE_TOO_SMALL;
      case WcStatus.REMOTE_INVALID_REQUEST ->
          isAtomic() ? Status.MISALIGNED : Status.RECEIVE_TOO_SMALL;
      case WcStatus.REMOTE_ACCESS -> Status.REMOTE_ACCESS_DENIED;
      case WcStatus.LOCAL_PROTECTION, WcStatus.REMOTE_OPERATION -> Status.REGION_CLOSED;
      default -> Status.FLUSHED;
    };
  }

  @Override
  public boolean succeeded() {
    return CompletionSlot.status(outcome) == WcStatus.SUCCESS;
  }

  @Override
  public boolean deliveryUnknown() {
    return CompletionSlot.has(outcome, CompletionSlot.DELIVERY_UNKNOWN);
  }

  @Override
  public int length() {
    return length;
  }

  @Override
  public boolean hasImmediate() {
    return CompletionSlot.has(outcome, CompletionSlot.HAS_IMMEDIATE);
  }

  @Override
  public int immediate() {
    return hasImmediate() ? (int) value : 0;
  }

  @Override
  public long previousValue() {
    return isAtomic() ? value : 0;
  }

  @Override
  public void requireSuccess() {
    if (!succeeded()) {
      throw failure();
    }
  }

  @Override
  public String toString() {
    return "%s %d: %s, %d bytes".formatted(operation(), id, status(), length);
  }

  private boolean isAtomic() {
    return Opcode.isAtomic(CompletionSlot.kind(outcome));
  }

  private ProxyException failure() {
    Ended ended = endpoint == null ? null : endpoint.ended();
    Failure why =
        ended != null
            ? ended.failure()
            : new Failure(ErrorCode.CLOSED, "its receive queue was closed, or the daemon has gone");
    ErrorCode code =
        switch (status()) {
          case RECEIVE_TOO_SMALL -> ErrorCode.RECEIVE_TOO_SMALL;
          case REMOTE_ACCESS_DENIED -> ErrorCode.REMOTE_ACCESS_DENIED;
          case MISALIGNED -> ErrorCode.MISALIGNED;
          case REGION_CLOSED -> ErrorCode.REGION_CLOSED;
          case SUCCESS, FLUSHED -> why.code();
        };
    return new ProxyException(
        code,
        "%s %d %s; %s"
            .formatted(
                operation().name().toLowerCase(Locale.ROOT).replace('_', '-'),
                id,
                deliveryUnknown() ? "failed, and may have taken effect" : "was not delivered",
                why.text()));
  }
}
