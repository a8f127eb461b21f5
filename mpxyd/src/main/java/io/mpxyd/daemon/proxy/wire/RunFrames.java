package io.mpxyd.daemon.proxy.wire;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Inflow;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.fabric.Outflow;
import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.fabric.RunCopies;
import io.mpxyd.daemon.fabric.WorkConnection;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.RunFrame;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wr;
import java.nio.ByteBuffer;

/** Turns a run of requests into a {@link RunFrame} and back, and hands it to its receiver. */
final class RunFrames {
  final Run run = new Run();
  private final Wr wr = new Wr();
  private final Spans target = new Spans(Limits.MAX_SPANS);

  // How far a frame has been read.
  private int payloadAt;
  private int rowAt;
  private int tableEnd;

  /** All are READs, or none is. */
  void write(Outflow link) {
    int start = link.position();
    int payloadsAt = start + RunFrame.HEADER_BYTES;
    ByteBuffer buffer = link.buffer();
    int tableAt =
        run.opcode(0) == Opcode.READ ? payloadsAt : RunCopies.gather(run, buffer, payloadsAt);
    int end = tableAt;
    for (int from = 0, to; from < run.count; from = to) {
      to = from + run.alikeFrom(from);
      end = putGroup(buffer, end, from, to);
    }
    RunFrame.putHeader(buffer, start, link.connection(), run.slot, run.count, run.tail);
    RunFrame.putSizes(buffer, start, tableAt - payloadsAt, end - tableAt);
    link.advanceTo(end);
  }

  /** Throws {@link ProtocolViolation} unless the table fits the frame at that offset exactly. */
  void read(Inflow link, int start) {
    ByteBuffer buffer = link.buffer();
    run.clear();
    run.slot = ImmediateWord.slot(buffer.getInt(start));
    run.tail = RunFrame.wcTail(buffer, start);
    payloadAt = start + RunFrame.HEADER_BYTES;
    int tableAt = payloadAt + RunFrame.payloadBytes(buffer, start);
    rowAt = tableAt;
    tableEnd = tableAt + RunFrame.tableBytes(buffer, start);
    do {
      readGroup(buffer, link.memory());
    } while (rowAt < tableEnd);
    require(payloadAt == tableAt && run.count == RunFrame.count(buffer, start));
  }

  /** What the receiver does not take in bulk goes to it one by one. */
  void deliver(WorkConnection.Receiver receiver) {
    for (int i = 0, end = 0; i < run.count; ) {
      end = i < end ? end : i + run.alikeFrom(i);
      int taken = receiver.onRun(run, i, end - i);
      if (taken == 0) {
        run.describe(i, wr);
        Landing landing = receiver.onWr(wr, target);
        if (landing != null) {
          target.fill(run.memory(i), run.offsets[i], wr.payloadBytes());
          landing.landed();
        }
      }
      i += Math.max(1, taken);
    }
  }

  /** Returns the offset after it. */
  private int putGroup(ByteBuffer buffer, int start, int from, int to) {
    Run run = this.run;
    int opcode = run.opcode(from);
    int length = run.isEven() || to == from + 1 ? run.lengths[from] : 0;
    buffer.putInt(start, RunFrame.group(opcode, to - from, length));
    int at = start + Integer.BYTES;
    for (int i = from; length == 0 && i < to; i++, at += Character.BYTES) {
      buffer.putChar(at, (char) run.lengths[i]);
    }
    for (int i = from; Opcode.hasImmediate(opcode) && i < to; i++) {
      at = LinkFrames.putImmediate(buffer, at, run.immediates[i]);
    }
    for (int i = from; !Opcode.isSend(opcode) && i < to; i++) {
      at = LinkFrames.putTarget(buffer, at, run.addresses[i], run.keys[i]);
    }
    return at;
  }

  private void readGroup(ByteBuffer buffer, Memory memory) {
    Run run = this.run;
    int group = buffer.getInt(take(Integer.BYTES));
    int opcode = RunFrame.opcode(group);
    int first = run.count;
    int count = RunFrame.members(group);
    require(Opcode.isPlain(opcode) && first + count <= Wr.MAX_RUN);
    int common = RunFrame.length(group);
    int lengthsAt = take(common == 0 ? count * Character.BYTES : 0);
    int offset = payloadAt;
    int bits = 0;
    for (int i = 0; i < count; i++) {
      int length = common == 0 ? buffer.getChar(lengthsAt + i * Character.BYTES) : common;
      require(length > 0);
      run.offsets[first + i] = offset;
      run.lengths[first + i] = length;
      offset += length;
      bits |= length;
    }
    run.addStretch(first + count, memory, opcode, offset - payloadAt, bits);
    payloadAt = opcode == Opcode.READ ? payloadAt : offset;
    if (Opcode.hasImmediate(opcode)) {
      int at = take(count * Integer.BYTES);
      for (int i = 0; i < count; i++) {
        run.immediates[first + i] = buffer.getInt(at + i * Integer.BYTES);
      }
    }
    if (!Opcode.isSend(opcode)) {
      int at = take(count * RunFrame.TARGET_BYTES);
      for (int i = 0; i < count; i++, at += RunFrame.TARGET_BYTES) {
        run.addresses[first + i] = buffer.getLong(at);
        run.keys[first + i] = buffer.getInt(at + Long.BYTES);
      }
    }
  }

  /** Returns where those next bytes of the table begin. */
  private int take(int bytes) {
    require(bytes <= tableEnd - rowAt);
    rowAt += bytes;
    return rowAt - bytes;
  }

  private static void require(boolean sound) {
    if (!sound) {
      throw new ProtocolViolation(
          "a run's table does not fit its frame, or has an empty request, an atomic or over 256");
    }
  }
}
