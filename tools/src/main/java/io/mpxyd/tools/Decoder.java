package io.mpxyd.tools;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.mpxyd.protocol.FieldValues;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.catalogue.Structures;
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
          FieldValues.decode(layout, ByteBuffer.wrap(HexFormat.of().parseHex(hex)), 0));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static IllegalArgumentException unknownStructure() {
    String names =
        Structures.ALL.stream().map(Layout::name).sorted().collect(Collectors.joining(" "));
    return new IllegalArgumentException("unknown structure; start the line with one of: " + names);
  }
}
