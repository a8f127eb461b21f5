package io.mpxyd.conformance.raw;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.protocol.mcm.Opcode;
import java.nio.ByteBuffer;

/** An entry of a completion ring. */
public record Entry(
    long id, long value, int token, int position, int length, int kind, int status, int flags) {
  static Entry read(ByteBuffer ring, int at) {
    return new Entry(
        ring.getLong(at + CompletionSlot.ID),
        ring.getLong(at + CompletionSlot.VALUE),
        ring.getInt(at + CompletionSlot.TOKEN),
        ring.getInt(at + CompletionSlot.POSITION),
        ring.getInt(at + CompletionSlot.LENGTH),
        Byte.toUnsignedInt(ring.get(at + CompletionSlot.KIND)),
        Byte.toUnsignedInt(ring.get(at + CompletionSlot.KIND + 1)),
        Byte.toUnsignedInt(ring.get(at + CompletionSlot.KIND + 2)));
  }

  public boolean isForSend() {
    return Opcode.isOutbound(kind);
  }

  public boolean isForReceive() {
    return kind == Opcode.RECEIVE || kind == CompletionSlot.KIND_RECEIVE_WRITE;
  }

  public boolean mayHaveTakenEffect() {
    return (flags & CompletionSlot.DELIVERY_UNKNOWN) != 0;
  }
}
