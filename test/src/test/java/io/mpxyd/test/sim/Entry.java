package io.mpxyd.test.sim;

import io.mpxyd.channel.CompletionSlot;
import java.nio.ByteBuffer;

/** A copy of one slot of a completion ring. */
record Entry(
    int token, int kind, int status, long id, long value, int position, int length, int outcome) {
  static Entry read(ByteBuffer slots, int at) {
    int outcome = slots.getInt(at + CompletionSlot.KIND);
    return new Entry(
        slots.getInt(at + CompletionSlot.TOKEN),
        CompletionSlot.kind(outcome),
        CompletionSlot.status(outcome),
        slots.getLong(at + CompletionSlot.ID),
        slots.getLong(at + CompletionSlot.VALUE),
        slots.getInt(at + CompletionSlot.POSITION),
        slots.getInt(at + CompletionSlot.LENGTH),
        outcome);
  }

  boolean has(int flag) {
    return CompletionSlot.has(outcome, flag);
  }
}
