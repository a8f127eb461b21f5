package io.mpxyd.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.function.BiConsumer;

/** Pairs each field of a layout with its value in a vector's notation. */
final class JsonFields {
  /** A field that is not a structure, and where its structure starts. */
  record Leaf(Field field, int base) {
    void put(ByteBuffer buffer, String value) {
      if (field instanceof Field.Unsigned number) {
        number.put(buffer, base, Long.parseUnsignedLong(value.substring(2), 16));
      } else if (field instanceof Field.Bytes bytes) {
        bytes.put(buffer, base, HexFormat.of().parseHex(value));
      } else {
        ((Field.Chars) field).put(buffer, base, value);
      }
    }

    String get(ByteBuffer buffer) {
      if (field instanceof Field.Unsigned number) {
        return "0x" + Long.toHexString(number.getLong(buffer, base));
      }
      return field instanceof Field.Bytes bytes
          ? HexFormat.of().formatHex(bytes.get(buffer, base))
          : ((Field.Chars) field).get(buffer, base);
    }
  }

  private JsonFields() {}

  /** Fails unless the layout and the values name exactly the same fields. */
  static void visit(Layout layout, int base, JsonNode values, BiConsumer<Leaf, String> visitor) {
    assertThat(values.fieldNames())
        .toIterable()
        .as("the fields of %s", layout.name())
        .containsExactlyInAnyOrderElementsOf(layout.fields().stream().map(Field::name).toList());
    for (Field field : layout.fields()) {
      JsonNode value = values.get(field.name());
      if (field instanceof Field.Nested nested) {
        assertThat(value.isArray() ? value.size() : 1).isEqualTo(nested.count());
        for (int i = 0; i < nested.count(); i++) {
          int at = base + nested.offset() + i * nested.layout().size();
          visit(nested.layout(), at, value.isArray() ? value.get(i) : value, visitor);
        }
      } else {
        visitor.accept(new Leaf(field, base), value.asText());
      }
    }
  }
}
