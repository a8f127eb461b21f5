package io.mpxyd.conformance.raw;

import io.mpxyd.conformance.run.Expect;
import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.Text;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixMr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixText;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** One MIX message, without its length. */
public record Message(ByteBuffer bytes) {
  public static Message freeRegion(int id) {
    return of(MixOp.MR_FREE).with(MixMr.MR_ID, id);
  }

  /** A request or an event, zero but for its header. */
  public static Message of(MixOp op) {
    return new Message(Mix.message(op));
  }

  /** A request whose argument is in the header. */
  public static Message of(MixOp op, int argument) {
    return new Message(Mix.message(op, argument));
  }

  public Message with(Field.Unsigned field, long value) {
    return with(field, 0, value);
  }

  /** The base is the offset of the inner structure that the field belongs to. */
  public Message with(Field.Unsigned field, int base, long value) {
    field.put(bytes, base, value);
    return this;
  }

  public Message with(Field.Bytes field, int base, byte[] value) {
    field.put(bytes, base, value);
    return this;
  }

  public Message with(Field.Chars field, String text) {
    field.put(bytes, 0, text);
    return this;
  }

  /** A copy that is cut short, or padded with zeros. */
  public Message resized(int size) {
    return new Message(ByteBuffer.wrap(Arrays.copyOf(toArray(), size)));
  }

  public long get(Field.Unsigned field) {
    return get(field, 0);
  }

  public long get(Field.Unsigned field, int base) {
    return field.getLong(bytes, base);
  }

  public int size() {
    return bytes.capacity();
  }

  public boolean is(MixOp op) {
    return get(MixHdr.OP) == op.code;
  }

  public boolean isResponse() {
    return get(MixHdr.FLAGS) == Mix.RESPONSE;
  }

  public byte[] toArray() {
    byte[] copy = new byte[size()];
    bytes.get(0, copy);
    return copy;
  }

  public byte[] framed() {
    return Mix.framed(bytes).array();
  }

  public Message expect(Field.Unsigned field, long value) {
    return expect(field, 0, value);
  }

  public Message expect(Field.Unsigned field, int base, long value) {
    Expect.equal(field.name() + " of " + name(), value, get(field, base));
    return this;
  }

  /** Checks the start of a field, such as the private data. */
  public Message expect(Field.Bytes field, int base, byte[] start) {
    Expect.bytes(
        field.name() + " of " + name(), start, Arrays.copyOf(field.get(bytes, base), start.length));
    return this;
  }

  public Message expectSize(Layout layout) {
    Expect.equal("the size of " + name(), layout.size(), size());
    return this;
  }

  /** The text of a field, which must have some, and a NUL. */
  public String text(Field.Chars field) {
    String text = Text.printable(field.get(bytes, 0));
    Expect.that(
        field.name() + " of " + name(),
        field.isTerminated(bytes, 0) && !text.isEmpty(),
        "some text, and a NUL",
        "'" + text + "'");
    return text;
  }

  public String name() {
    int op = MixHdr.OP.get(bytes);
    return MixOp.of(op).map(MixOp::name).orElse("op " + op);
  }

  @Override
  public String toString() {
    if (is(MixOp.ERROR_TEXT) && size() == MixText.LAYOUT.size()) {
      return name() + " '" + Text.printable(MixText.TEXT.get(bytes, 0)) + "'";
    }
    if (is(MixOp.ENDED) && size() == MixEnded.LAYOUT.size()) {
      return name() + " '" + Text.printable(MixEnded.TEXT.get(bytes, 0)) + "'";
    }
    return name() + ": " + Expect.hex(toArray());
  }
}
