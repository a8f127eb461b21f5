package io.mpxyd.daemon.proxy.in;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.memory.Grant;
import io.mpxyd.daemon.memory.MemoryTable;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.proxy.pair.Refusal;
import io.mpxyd.daemon.proxy.pair.Terms;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mcm.Wr;
import io.mpxyd.protocol.mix.Mix;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The request being placed, from its first WR until its last has landed, and its target. */
final class Arrival {
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  /** Why a request gets no grant. */
  record Denial(Refusal refusal, String text) {}

  /** Its receive, or one set aside for a request to be sent again. */
  final Request receive = new Request();

  boolean hasReceive;
  boolean begun;
  int opcode;
  int total;
  int placedBytes;
  @Nullable Grant grant;

  /** In the grant's region. */
  long offset;

  private int immediate;
  private boolean solicited;

  boolean isWellFormed(Wr wr) {
    if (wr.first == begun || (begun && wr.opcode != opcode)) {
      return false;
    }
    int left = wr.first ? wr.total : total - placedBytes;
    return left <= Limits.MAX_MESSAGE_BYTES
        && (wr.last ? wr.length == left : wr.length > 0 && wr.length < left)
        && (left == 0 || !Opcode.isAtomic(wr.opcode));
  }

  void begin(Wr wr, boolean numbered) {
    solicited = numbered && wr.solicited;
    opcode = wr.opcode;
    total = wr.total;
    immediate = wr.immediate;
    placedBytes = 0;
    if (grant != null) {
      grant = null;
    }
  }

  /** Checks the whole range of an RDMA request. An empty one needs no grant. */
  @Nullable Denial findGrant(Wr wr, MemoryTable memory, Zone zone, @Nullable Terms terms) {
    boolean atomic = Opcode.isAtomic(opcode);
    int length = atomic ? Long.BYTES : total;
    if (length == 0) {
      return null;
    }
    int right =
        atomic ? Mix.RIGHT_ATOMIC : opcode == Opcode.READ ? Mix.RIGHT_READ : Mix.RIGHT_WRITE;
    if (terms != null && !terms.allows(right)) {
      return new Denial(
          Refusal.NOT_ENABLED,
          "the peer's request needs a right that is not in the qp_access_flags");
    }
    Grant found = memory.grant(wr.key, zone);
    if (found == null) {
      return new Denial(
          Refusal.ACCESS_DENIED, "the peer used a key that is wrong, closed or of another zone");
    }
    if (!found.allows(right)) {
      return new Denial(
          Refusal.ACCESS_DENIED, "the peer's request needs a right that its grant does not give");
    }
    offset = found.locate(wr.remoteAddress, length);
    if (offset < 0) {
      return new Denial(Refusal.ACCESS_DENIED, "the peer's request reaches outside its grant");
    }
    if (atomic && offset % Long.BYTES != 0) {
      return new Denial(
          Refusal.MISALIGNED, "the peer's atomic is not at a multiple of 8 in the region");
    }
    grant = found;
    return null;
  }

  boolean grantIsClosed() {
    return grant != null && !grant.isOpen();
  }

  boolean receiveIsClosed() {
    return hasReceive && Opcode.isSend(opcode) && !receive.regionsAreOpen();
  }

  /** For mapped memory: says where the WR's payload goes, or owes the peer its result. */
  void aim(Wr wr, Spans target, Answers answers) {
    if (Opcode.isSend(opcode)) {
      receive.addRange(placedBytes, wr.length, target);
    } else if (Opcode.isAtomic(opcode)) {
      answers.oweValue(applyAtomic(wr));
    } else if (opcode == Opcode.READ) {
      answers.oweData(grant, offset + placedBytes, wr.length, placedBytes);
    } else if (grant != null) {
      target.add(grant.memory(), offset + placedBytes, wr.length);
      if (wr.last) {
        target.landLastByteLast();
      }
    }
  }

  /** Gives the receive its outcome. A write counts the bytes of the requests that led up to it. */
  void finishReceive(int earlierBytes) {
    hasReceive = false;
    if (opcode != Opcode.SEND) {
      receive.opcode = Opcode.isSend(opcode) ? Opcode.RECEIVE : CompletionSlot.KIND_RECEIVE_WRITE;
      receive.status = WcStatus.SUCCESS;
      receive.completionFlags = CompletionSlot.HAS_IMMEDIATE;
    }
    receive.completionFlags |= solicited ? CompletionSlot.SOLICITED : 0;
    receive.length = opcode == Opcode.WRITE_WITH_IMM ? earlierBytes + total : total;
    receive.value = opcode == Opcode.SEND ? 0 : immediate;
  }

  private long applyAtomic(Wr wr) {
    ByteBuffer window = Objects.requireNonNull(grant).memory().window(offset);
    return opcode == Opcode.FETCH_AND_ADD
        ? (long) WORD.getAndAdd(window, Memory.index(offset), wr.operand)
        : (long) WORD.compareAndExchange(window, Memory.index(offset), wr.operand, wr.swap);
  }
}
