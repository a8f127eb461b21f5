package io.mpxyd.daemon.proxy.wire;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Inflow;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.fabric.Outflow;
import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.fabric.WorkConnection;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wr;
import java.nio.ByteBuffer;

/**
 * Turns a run of requests into ordinary WR frames, finds runs in those, and hands them to their
 * receiver.
 */
final class RunFrames {
  final Run run = new Run();
  private final Wr wr = new Wr();
  private final Spans target = new Spans(Limits.MAX_SPANS);

  /** SENDs of one length share a header. */
  void write(Outflow link) {
    ByteBuffer buffer = link.buffer();
    int connection = link.connection();
    int at = link.position();
    Run run = this.run;
    int count = run.count;
    int[] lengths = run.lengths;
    int[] opcodes = run.opcodes;
    Memory[] memories = run.memories;
    long[] offsets = run.offsets;
    for (int i = 0; i < count; ) {
      int length = lengths[i];
      int opcode = opcodes[i];
      int end = i + 1;
      while (end < count
          && lengths[end] == length
          && opcode == Opcode.SEND
          && opcodes[end] == opcode) {
        end++;
      }
      at =
          LinkFrames.putRunWr(
              buffer, at, connection, run.slot + i, run.tail, opcode, end - i - 1, length);
      if (Opcode.hasImmediate(opcode)) {
        at = LinkFrames.putImmediate(buffer, at, run.immediates[i]);
      }
      if (!Opcode.isSend(opcode)) {
        at = LinkFrames.putTarget(buffer, at, run.addresses[i], run.keys[i]);
      }
      if (opcode == Opcode.READ) {
        i++;
      }
      while (i < end) {
        Memory memory = memories[i];
        long first = offsets[i];
        ByteBuffer source = memory.window(first);
        do {
          buffer.put(at, source, Memory.index(offsets[i]), length);
          at += length;
        } while (++i < end && memories[i] == memory && Memory.shareWindow(offsets[i], first));
      }
    }
    link.advanceTo(at);
  }

  /**
   * Makes a run of the payloads of that frame that have come whole, and of any frames like it that
   * follow. False if there are none.
   */
  boolean read(Inflow link, int connection, Wr first) {
    int each = first.payloadBytes();
    int count = each == 0 ? 1 : Math.min(first.repeats + 1, link.available() / each);
    if (count == 0 || !first.isPlain()) {
      return false;
    }
    run.count = 0;
    run.slot = first.slot;
    run.tail = first.wcTail;
    run.addresses[0] = first.remoteAddress;
    run.keys[0] = first.key;
    run.immediates[0] = first.immediate;
    add(link.memory(), link.position(), count, first.length, first.opcode);
    link.skip(count * each);
    if (count > first.repeats) {
      readFollowers(link, connection);
    }
    first.repeats -= count;
    first.slot += count;
    return true;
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
          target.fill(run.memories[i], run.offsets[i], wr.payloadBytes());
          landing.landed();
        }
      }
      i += Math.max(1, taken);
    }
  }

  private void readFollowers(Inflow link, int connection) {
    ByteBuffer buffer = link.buffer();
    Memory memory = link.memory();
    int at = link.position();
    for (int end = at + link.available(); end - at > LinkFrames.FIXED_BYTES; ) {
      long fields = LinkFrames.runWr(buffer, at, connection, run.slot + run.count, run.tail);
      int count = LinkFrames.repeats(fields) + 1;
      int length = (int) fields;
      int opcode = LinkFrames.opcode(fields);
      int payloadAt = at + LinkFrames.wrBytes(LinkFrames.FIRST | LinkFrames.LAST, opcode);
      int each = opcode == Opcode.READ ? 0 : length;
      if (length <= 0
          || length > Wr.MAX_BYTES
          || (long) count * each > end - payloadAt
          || run.count + count > Wr.MAX_RUN) {
        break;
      }
      if (Opcode.hasImmediate(opcode)) {
        run.immediates[run.count] = LinkFrames.runImmediate(buffer, at);
      }
      if (!Opcode.isSend(opcode)) {
        run.addresses[run.count] = LinkFrames.runAddress(buffer, payloadAt);
        run.keys[run.count] = LinkFrames.runKey(buffer, payloadAt);
      }
      add(memory, payloadAt, count, length, opcode);
      at = payloadAt + count * each;
    }
    link.skipFrames(at - link.position());
  }

  private void add(Memory memory, int at, int count, int length, int opcode) {
    for (int i = 0; i < count; i++) {
      run.set(run.count + i, memory, at + (long) i * length, length, opcode);
    }
    run.count += count;
  }
}
