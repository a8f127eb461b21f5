package io.mpxyd.tools;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.Structures;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.stream.Collectors;

/** Turns a structure's bytes into JSON, by the layouts that the daemon and the library use. */
final class Decoder {
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

  private Decoder() {}

  /** Reads "STRUCT HEX", and throws IllegalArgumentException with what is wrong with it. */
  static String decode(String line) {
    String[] words = line.strip().split("\\s+", 2);
    Layout layout = Structures.named(words[0]).orElseThrow(Decoder::unknownStructure);
    String hex = words.length < 2 ? "" : words[1].replaceAll("[\\s:]", "");
    if (!hex.chars().allMatch(HexFormat::isHexDigit)) {
      throw new IllegalArgumentException("only hexadecimal digits may follow " + layout.name());
    }
    if (hex.length() != 2 * layout.size()) {
      throw new IllegalArgumentException(
          "%s has %d bytes, so it needs %d hexadecimal digits, not %d"
              .formatted(layout.name(), layout.size(), 2 * layout.size(), hex.length()));
    }
    try {
      return JSON.writeValueAsString(
          structure(layout, ByteBuffer.wrap(HexFormat.of().parseHex(hex)), 0));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static IllegalArgumentException unknownStructure() {
    String names =
        Structures.ALL.stream().map(Layout::name).sorted().collect(Collectors.joining(" "));
    return new IllegalArgumentException("unknown structure; start the line with one of: " + names);
  }

  private static ObjectNode structure(Layout layout, ByteBuffer bytes, int base) {
    ObjectNode object = JSON.createObjectNode();
    for (Field field : layout.fields()) {
      object.set(field.name(), value(field, bytes, base));
    }
    return object;
  }

  private static JsonNode value(Field field, ByteBuffer bytes, int base) {
    if (field instanceof Field.Unsigned number) {
      return new TextNode("0x" + Long.toHexString(number.getLong(bytes, base)));
    }
    if (field instanceof Field.Bytes opaque) {
      return new TextNode(HexFormat.of().formatHex(opaque.get(bytes, base)));
    }
    if (field instanceof Field.Chars text) {
      return new TextNode(text.get(bytes, base));
    }
    Field.Nested nested = (Field.Nested) field;
    ArrayNode elements = JSON.createArrayNode();
    for (int i = 0; i < nested.count(); i++) {
      int at = base + nested.offset() + i * nested.layout().size();
      elements.add(structure(nested.layout(), bytes, at));
    }
    return nested.count() == 1 ? elements.get(0) : elements;
  }
}
