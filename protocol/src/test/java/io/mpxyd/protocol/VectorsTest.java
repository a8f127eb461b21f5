package io.mpxyd.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.mpxyd.protocol.catalogue.Structures;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class VectorsTest {
  static List<Named<JsonNode>> all() throws IOException {
    List<Named<JsonNode>> vectors = new ArrayList<>();
    for (String file :
        List.of("/vectors/mcm.json", "/vectors/mix.json", "/vectors/additions.json")) {
      try (InputStream in = VectorsTest.class.getResourceAsStream(file)) {
        new ObjectMapper()
            .readTree(in)
            .forEach(vector -> vectors.add(Named.of(vector.get("name").asText(), vector)));
      }
    }
    return vectors;
  }

  static List<Named<JsonNode>> decodable() throws IOException {
    return all().stream()
        .filter(vector -> !layoutOf(vector.getPayload()).name().equals("mcm_wrc_info_2014"))
        .toList();
  }

  private static Layout layoutOf(JsonNode vector) {
    return Structures.named(vector.get("struct").asText()).orElseThrow();
  }

  @ParameterizedTest
  @MethodSource("all")
  void encodingTheFieldsGivesTheBytes(JsonNode vector) {
    Layout layout = layoutOf(vector);
    ByteBuffer bytes = layout.allocate();
    JsonFields.visit(layout, 0, vector.get("fields"), (leaf, value) -> leaf.put(bytes, value));
    assertThat(HexFormat.of().formatHex(bytes.array())).isEqualTo(vector.get("hex").asText());
  }

  @ParameterizedTest
  @MethodSource("decodable")
  void decodingTheBytesGivesTheFields(JsonNode vector) {
    ByteBuffer bytes = ByteBuffer.wrap(HexFormat.of().parseHex(vector.get("hex").asText()));
    JsonFields.visit(
        layoutOf(vector),
        0,
        vector.get("fields"),
        (leaf, value) -> assertThat(leaf.get(bytes)).as(leaf.field().name()).isEqualTo(value));
  }
}
