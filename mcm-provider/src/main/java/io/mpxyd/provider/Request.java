package io.mpxyd.provider;

import io.mpxyd.channel.WorkSlot;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Opcode;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A reusable description of any request. Name the operation first, which clears the last one, and
 * then add to it:
 *
 * <pre>{@code
 * peer.post(request.write(42, target, 0).buffer(region, 0, 4096).immediate(7).unsignalled());
 * }</pre>
 *
 * <p>Posting copies it. Not thread-safe.
 */
public final class Request {
  private static final byte[] NO_BYTES = new byte[0];

  private static final long SIGNALLED = WorkSlot.head(0, WorkSlot.SIGNALLED, 0, 0);
  private static final long ONE_BUFFER = WorkSlot.head(0, 0, 1, 0);

  /** As its slot will have it, though inline bytes do not yet count as a span. */
  long head = SIGNALLED | Opcode.SEND;

  long id;
  long remoteAddress;
  int remoteKey;
  long remoteRoom = Long.MAX_VALUE;
  long operand;
  long swap;
  int length;

  // The arrays are filled in only once there is a second buffer.
  @Nullable Region firstRegion;
  long firstOffset;
  final @Nullable Region[] regions = new Region[Limits.MAX_SPANS];
  final long[] offsets = new long[Limits.MAX_SPANS];
  final int[] lengths = new int[Limits.MAX_SPANS];
  boolean inline;
  byte[] inlineBytes = NO_BYTES;

  /** An empty send with id 0. */
  public Request() {}

  /** A send: see {@link Endpoint#postSend(long, Region, long, int)}. */
  public Request send(long requestId) {
    return begin(Opcode.SEND, requestId);
  }

  /** A receive: see {@link Endpoint#postReceive}. */
  public Request receive(long requestId) {
    return begin(Opcode.RECEIVE, requestId);
  }

  /** A write to that offset of the target: see {@link Endpoint#postWrite}. */
  public Request write(long requestId, RemoteRegion target, long targetOffset) {
    return begin(Opcode.WRITE, requestId).at(target, targetOffset, 0);
  }

  /** A read from that offset of the source: see {@link Endpoint#postRead}. */
  public Request read(long requestId, RemoteRegion source, long sourceOffset) {
    return begin(Opcode.READ, requestId).at(source, sourceOffset, 0);
  }

  /**
   * Adds to a 64-bit word of the peer's, in the peer's native byte order and aligned to 8 bytes in
   * its region. Atomic against other peers and against the owner's {@code VarHandle} operations.
   * The completion gives the {@link Completion#previousValue}.
   */
  public Request fetchAndAdd(long requestId, RemoteRegion target, long targetOffset, long addend) {
    begin(Opcode.FETCH_AND_ADD, requestId).at(target, targetOffset, Long.BYTES);
    operand = addend;
    return this;
  }

  /** Replaces a word, as for {@link #fetchAndAdd}, if it holds the expected value. */
  public Request compareAndSwap(
      long requestId, RemoteRegion target, long targetOffset, long expected, long replacement) {
    begin(Opcode.COMPARE_AND_SWAP, requestId).at(target, targetOffset, Long.BYTES);
    operand = expected;
    swap = replacement;
    return this;
  }

  /** Adds a local range to gather from or scatter into: up to 4, of up to 1 GiB in all. */
  public Request buffer(Region region, long offset, int bytes) {
    if (inline || isAtomic()) {
      throw Checks.invalid("an inline or atomic request takes no buffer");
    }
    Checks.within("region", offset, bytes, region.size());
    if (buffers() > 0) {
      addFurther(region, offset, bytes);
      return this;
    }
    grow(bytes);
    if (firstRegion != region) { // Storing a reference costs more than comparing one.
      firstRegion = region;
    }
    firstOffset = offset;
    head += ONE_BUFFER;
    return this;
  }

  /** Copies up to 256 bytes into a send or a write, in place of buffers. */
  public Request inline(byte[] bytes, int offset, int count) {
    Checks.within("array", offset, count, bytes.length);
    System.arraycopy(bytes, offset, beginInline(count), 0, count);
    return this;
  }

  /** Copies the buffer's remaining bytes, up to 256, and leaves its position alone. */
  public Request inline(ByteBuffer bytes) {
    bytes.get(bytes.position(), beginInline(bytes.remaining()), 0, bytes.remaining());
    return this;
  }

  /**
   * Adds a number that the peer finds in its receive completion. A write then takes one of the
   * peer's receives, without touching that receive's buffer.
   */
  public Request immediate(int value) {
    requireSendOrWrite("an immediate");
    int opcode = Opcode.isSend(opcode()) ? Opcode.SEND_WITH_IMM : Opcode.WRITE_WITH_IMM;
    head = (head & SIGNALLED) | WorkSlot.head(opcode, 0, buffers(), value);
    return this;
  }

  /** Asks for no completion if the request succeeds. An error or a flush is still reported. */
  public Request unsignalled() {
    if (opcode() == Opcode.RECEIVE) {
      throw Checks.invalid("a receive always has a completion");
    }
    head &= ~SIGNALLED;
    return this;
  }

  int opcode() {
    return WorkSlot.opcode(head);
  }

  int buffers() {
    return WorkSlot.spanCount(head);
  }

  boolean isAtomic() {
    return Opcode.isAtomic(opcode());
  }

  private Request begin(int what, long requestId) {
    head = SIGNALLED | what;
    id = requestId;
    inline = false;
    length = 0;
    remoteRoom = Long.MAX_VALUE;
    return this;
  }

  private Request at(RemoteRegion remote, long offset, int bytes) {
    Checks.within("remote region", offset, bytes, remote.length());
    remoteAddress = remote.address() + offset;
    remoteKey = remote.key();
    remoteRoom = remote.length() - offset;
    return this;
  }

  private void addFurther(Region region, long offset, int bytes) {
    int buffers = buffers();
    Checks.inRange("number of buffers", buffers + 1, 1, Limits.MAX_SPANS);
    if (buffers == 1) {
      regions[0] = firstRegion;
      offsets[0] = firstOffset;
      lengths[0] = length;
    }
    grow(bytes);
    regions[buffers] = region;
    offsets[buffers] = offset;
    lengths[buffers] = bytes;
    head += ONE_BUFFER;
  }

  private void grow(int bytes) {
    long total = (long) length + bytes;
    if (total > Limits.MAX_MESSAGE_BYTES) {
      throw Checks.invalid(
          "a request of %d bytes is over the limit of 1 GiB: split it".formatted(total));
    }
    if (total > remoteRoom) {
      throw Checks.invalid(
          "%d bytes do not fit in the remote region, which has %d bytes left at that offset"
              .formatted(total, remoteRoom));
    }
    length = (int) total;
  }

  private byte[] beginInline(int count) {
    requireSendOrWrite("inline bytes");
    if (inline || buffers() > 0) {
      throw Checks.invalid("inline bytes must be a request's only data");
    }
    if (count > Limits.MAX_INLINE_BYTES) {
      throw Checks.invalid(
          "%d bytes are too many to send inline: the limit is %d; send from a region instead"
              .formatted(count, Limits.MAX_INLINE_BYTES));
    }
    grow(count);
    inline = true;
    if (inlineBytes.length == 0) {
      inlineBytes = new byte[Limits.MAX_INLINE_BYTES];
    }
    return inlineBytes;
  }

  private void requireSendOrWrite(String what) {
    if (!Opcode.carriesData(opcode())) {
      throw Checks.invalid("only a send or a write can carry " + what);
    }
  }
}
