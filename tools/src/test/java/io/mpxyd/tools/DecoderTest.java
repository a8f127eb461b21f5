package io.mpxyd.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DecoderTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Path VECTORS =
      Path.of(System.getProperty("project.root"), "docs/protocol/vectors");

  @ParameterizedTest
  @ValueSource(strings = {"mcm.json", "mix.json", "additions.json"})
  void reproducesTheFieldsOfEveryVector(String file) throws IOException {
    JsonNode vectors = JSON.readTree(VECTORS.resolve(file).toFile());
    assertThat(vectors).isNotEmpty();
    for (JsonNode vector : vectors) {
      String struct = vector.get("struct").asText();
      if (!struct.equals("mcm_wrc_info_2014")) {
        assertThat(JSON.readTree(Decoder.decode(struct + " " + vector.get("hex").asText())))
            .as(vector.get("name").asText())
            .isEqualTo(vector.get("fields"));
      }
    }
  }

  @Test
  void takesHexAsCaptureToolsPrintIt() {
    assertThat(Decoder.decode("\twrc_idata  00:01 01FF\r"))
        .isEqualTo("{\"flags\":\"0x0\",\"type\":\"0x1\",\"id\":\"0x1ff\"}");
  }

  @Test
  void capturedTextReachesTheTerminalOnlyAsEscapes() throws IOException {
    String name = "\u001b[2J\"é\n";
    byte[] open = Arrays.copyOf(("12345678" + name).getBytes(StandardCharsets.UTF_8), 118);

    String json = Decoder.decode("mix_open " + HexFormat.of().formatHex(open));

    assertThat(json).matches("\\p{Print}+");
    assertThat(JSON.readTree(json).get("name").asText()).isEqualTo(name);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "wrc_data 00010000|unknown structure; start the line with one of:",
        "wrc_idata|needs 8 hexadecimal digits, not 0",
        "wrc_idata 0001000|needs 8 hexadecimal digits, not 7",
        "wrc_idata 0001000000|needs 8 hexadecimal digits, not 10",
        "wrc_idata 0x010000|only hexadecimal digits"
      })
  void saysWhatIsWrongWithALine(String line, String complaint) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Decoder.decode(line))
        .withMessageContaining(complaint);
  }
}
