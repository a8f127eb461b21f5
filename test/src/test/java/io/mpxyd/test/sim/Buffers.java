package io.mpxyd.test.sim;

import io.mpxyd.channel.WorkSlot;
import io.mpxyd.protocol.Limits;
import io.mpxyd.test.sim.core.Dice;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The local memory of one request: up to four spans, in any of its program's regions. */
final class Buffers {
  final int length;
  private final List<SimRegion.Block> spans = new ArrayList<>();
  private SimRegion.@Nullable Block list;

  Buffers(Dice dice, ProgramMemory memory, int length) {
    this.length = length;
    int count = dice.oneIn(3) ? dice.between(length == 0 ? 0 : 1, Limits.MAX_SPANS) : 1;
    for (int left = length; spans.size() < count; ) {
      int bytes = spans.size() == count - 1 ? left : dice.between(0, left);
      spans.add(memory.take(bytes, 1));
      left -= bytes;
    }
    if (count > 1) {
      list = memory.arena.take(count * WorkSlot.SPAN_BYTES, Long.BYTES);
      ByteBuffer bytes = list.bytes().order(ByteOrder.LITTLE_ENDIAN);
      for (int i = 0; i < count; i++) {
        putSpan(bytes, i * WorkSlot.SPAN_BYTES, spans.get(i));
      }
    }
  }

  int spanCount() {
    return spans.size();
  }

  void describe(ByteBuffer slots, int slotAt) {
    if (!spans.isEmpty()) {
      putSpan(slots, slotAt + WorkSlot.SPAN, list != null ? list : spans.get(0));
    }
  }

  boolean isInClosedRegion() {
    return spans.stream().anyMatch(span -> span.region().closing);
  }

  boolean hasFailedCopy() {
    return spans.stream().anyMatch(SimRegion.Block::hasFailedCopy);
  }

  boolean contain(SimRegion.Block range) {
    return spans.stream().anyMatch(span -> span.contains(range));
  }

  void requireColourOf(Side side) {
    spans.forEach(span -> side.conversation.colour.require(span.bytes(), side));
  }

  void copyTo(byte[] content) {
    ByteBuffer target = ByteBuffer.wrap(content);
    spans.forEach(span -> target.put(span.bytes()));
  }

  void fill(byte[] content) {
    int at = 0;
    for (SimRegion.Block span : spans) {
      span.bytes().put(content, at, span.length());
      at += span.length();
    }
  }

  /** Whether it starts with that content, and the rest is untouched. */
  boolean holds(byte[] content) {
    int at = 0;
    for (SimRegion.Block span : spans) {
      int count = Math.min(span.length(), content.length - at);
      if (!span.bytes().limit(count).equals(ByteBuffer.wrap(content, at, count))
          || !span.isPoisonFrom(count)) {
        return false;
      }
      at += count;
    }
    return at == content.length;
  }

  boolean isUntouched() {
    return holds(new byte[0]);
  }

  /** The program has its memory back, and overwrites it. */
  void release() {
    spans.forEach(SimRegion.Block::poison);
    if (list != null) {
      list.poison();
    }
  }

  private static void putSpan(ByteBuffer bytes, int at, SimRegion.Block span) {
    WorkSlot.putSpan(bytes, at, span.region().id, span.offset(), span.length());
  }
}
