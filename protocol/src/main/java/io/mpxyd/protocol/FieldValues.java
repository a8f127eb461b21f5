package io.mpxyd.protocol;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/** A structure as the maps, lists and strings in which the vectors give its fields. */
public final class FieldValues {
  private FieldValues() {}

  public static Map<String, Object> decode(Layout layout, ByteBuffer bytes, int base) {
    Map<String, Object> values = new LinkedHashMap<>();
    for (Field field : layout.fields()) {
      values.put(field.name(), decode(field, bytes, base));
    }
    return values;
  }

  /** The values must have the shape that decoding gives. */
  public static void encode(Layout layout, Map<?, ?> values, ByteBuffer bytes, int base) {
    for (Field field : layout.fields()) {
      Object value = Objects.requireNonNull(values.get(field.name()), field.name());
      if (field instanceof Field.Unsigned number) {
        number.put(bytes, base, Long.parseUnsignedLong(value.toString().substring(2), 16));
      } else if (field instanceof Field.Bytes opaque) {
        opaque.put(bytes, base, HexFormat.of().parseHex(value.toString()));
      } else if (field instanceof Field.Chars text) {
        text.put(bytes, base, value.toString());
      } else {
        Field.Nested nested = (Field.Nested) field;
        List<?> elements = value instanceof List<?> list ? list : List.of(value);
        for (int i = 0; i < nested.count(); i++) {
          encode(nested.layout(), (Map<?, ?>) elements.get(i), bytes, at(nested, base, i));
        }
      }
    }
  }

  private static Object decode(Field field, ByteBuffer bytes, int base) {
    if (field instanceof Field.Unsigned number) {
      return "0x" + Long.toHexString(number.getLong(bytes, base));
    }
    if (field instanceof Field.Bytes opaque) {
      return HexFormat.of().formatHex(opaque.get(bytes, base));
    }
    if (field instanceof Field.Chars text) {
      return text.get(bytes, base);
    }
    Field.Nested nested = (Field.Nested) field;
    List<Map<String, Object>> elements =
        IntStream.range(0, nested.count())
            .mapToObj(i -> decode(nested.layout(), bytes, at(nested, base, i)))
            .toList();
    return nested.count() == 1 ? elements.get(0) : elements;
  }

  private static int at(Field.Nested nested, int base, int index) {
    return base + nested.offset() + index * nested.layout().size();
  }
}
