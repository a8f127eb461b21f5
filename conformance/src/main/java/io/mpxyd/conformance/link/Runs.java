package io.mpxyd.conformance.link;

import io.mpxyd.conformance.run.Expect;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Opcode;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A RUN frame, and the whole WRs that it stands for. It shares no code with the daemon's. */
public final class Runs {
  private static final int MOST_REQUESTS = 256;
  private static final int MOST_BYTES = 32 << 10;

  private Runs() {}

  /** Each list is a group, of one opcode. */
  public static Frame of(List<List<Frame>> groups) {
    ByteBuffer payloads = ByteBuffer.allocate(2 * MOST_BYTES);
    ByteBuffer table = ByteBuffer.allocate(MOST_BYTES);
    for (List<Frame> group : groups) {
      int opcode = (int) group.get(0).get("opcode");
      long length = group.get(0).get("length");
      boolean even = length > 0 && group.stream().allMatch(wr -> wr.get("length") == length);
      table.put((byte) opcode).put((byte) (group.size() - 1)).putChar((char) (even ? length : 0));
      if (!even) {
        group.forEach(wr -> table.putChar((char) wr.get("length")));
      }
      if (Opcode.hasImmediate(opcode)) {
        group.forEach(wr -> table.putInt((int) wr.get("immediate")));
      }
      if (!Opcode.isSend(opcode)) {
        group.forEach(wr -> table.putLong(wr.get("address")).putInt((int) wr.get("key")));
      }
      group.forEach(wr -> payloads.put(wr.payload()));
    }
    return Frame.run(groups.stream().mapToInt(List::size).sum(), written(payloads), written(table));
  }

  static List<Frame> spellOut(Frame run) {
    int tableAt = (int) run.get("payload_bytes");
    ByteBuffer payloads = ByteBuffer.wrap(run.payload(), 0, tableAt);
    ByteBuffer table = ByteBuffer.wrap(run.payload()).position(tableAt);
    List<Frame> wrs = new ArrayList<>();
    try {
      do {
        wrs.addAll(readGroup(run, table, payloads));
      } while (table.hasRemaining());
    } catch (BufferUnderflowException tooShort) {
      Expect.that("a run", false, "a table and payloads that fit its frame", run);
    }
    Expect.equal("payload bytes that no request has", 0, payloads.remaining());
    Expect.equal("count of RUN", wrs.size(), run.get("count"));
    Expect.that(
        "a run",
        wrs.size() <= MOST_REQUESTS && run.payload().length <= MOST_BYTES,
        "at most 256 requests and 32 KiB",
        run);
    for (int i = 0; i < wrs.size(); i++) {
      wrs.get(i)
          .with("connection", run.get("connection"))
          .with("slot", run.get("slot") + i)
          .with("wc_tail", run.get("wc_tail"));
    }
    return wrs;
  }

  private static List<Frame> readGroup(Frame run, ByteBuffer table, ByteBuffer payloads) {
    int opcode = table.get();
    int count = Byte.toUnsignedInt(table.get()) + 1;
    int common = table.getChar();
    List<Frame> group = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int length = common == 0 ? table.getChar() : common;
      Expect.that(
          "a request of a run",
          Opcode.isPlain(opcode) && length > 0,
          "a SEND, WRITE or READ that is not empty",
          run);
      byte[] payload = new byte[Opcode.carriesData(opcode) ? length : 0];
      payloads.get(payload);
      Frame wr = Frame.wr(LinkFrames.FIRST | LinkFrames.LAST, opcode);
      group.add(wr.carrying(payload).with("length", length));
    }
    if (Opcode.hasImmediate(opcode)) {
      group.forEach(wr -> wr.with("immediate", Integer.toUnsignedLong(table.getInt())));
    }
    if (!Opcode.isSend(opcode)) {
      group.forEach(
          wr ->
              wr.with("address", table.getLong())
                  .with("key", Integer.toUnsignedLong(table.getInt())));
    }
    return group;
  }

  private static byte[] written(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.position()];
    buffer.get(0, bytes);
    return bytes;
  }
}
