package io.mpxyd.protocol;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * A packed structure: its name, its size and its fields in order. It is declared once, in its
 * codec's static fields, and then drives both the product and the tools that print it.
 */
public final class Layout {
  private final String name;
  private final int size;
  private final List<Field> fields = new ArrayList<>();
  private int used;

  /** Bytes after the last declared field are unused: sent as zero and ignored. */
  public Layout(String name, int size) {
    this.name = name;
    this.size = size;
  }

  public String name() {
    return name;
  }

  public int size() {
    return size;
  }

  public List<Field> fields() {
    return Collections.unmodifiableList(fields);
  }

  /** A zeroed instance on the heap. */
  public ByteBuffer allocate() {
    return ByteBuffer.allocate(size);
  }

  public Field.Unsigned u8(String field) {
    return unsigned(field, 1, ByteOrder.BIG_ENDIAN);
  }

  public Field.Unsigned u16(String field) {
    return unsigned(field, 2, ByteOrder.BIG_ENDIAN);
  }

  public Field.Unsigned u32(String field) {
    return unsigned(field, 4, ByteOrder.BIG_ENDIAN);
  }

  public Field.Unsigned u64(String field) {
    return unsigned(field, 8, ByteOrder.BIG_ENDIAN);
  }

  public Field.Unsigned unsigned(String field, int bytes, ByteOrder order) {
    return add(new Field.Unsigned(field, used, bytes, order));
  }

  public Field.Bytes bytes(String field, int count) {
    return add(new Field.Bytes(field, used, count));
  }

  public Field.Chars chars(String field, int count) {
    return add(new Field.Chars(field, used, count));
  }

  /** Embeds a structure, and returns its offset. */
  public int nested(String field, Layout layout) {
    return array(field, layout, 1);
  }

  /** Embeds count structures, and returns the offset of the first. */
  public int array(String field, Layout layout, int count) {
    return add(new Field.Nested(field, used, layout, count)).offset();
  }

  /** Passes over unused bytes. */
  public void skip(int bytes) {
    used += bytes;
  }

  private <F extends Field> F add(F field) {
    used += field.size();
    if (used > size) {
      throw new IllegalStateException(field.name() + " ends past the end of " + name);
    }
    fields.add(field);
    return field;
  }
}
