package io.mpxyd.conformance.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.mpxyd.protocol.FieldValues;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.catalogue.Structures;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;

/** Our own codecs, as a command for --codec. */
public final class OwnCodec {
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

  private OwnCodec() {}

  public static void main(String[] args) throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split(" ", 3);
      Optional<Layout> layout = Structures.named(words[1]);
      System.out.println(layout.isEmpty() ? "unknown" : answer(words[0], layout.get(), words[2]));
    }
  }

  private static String answer(String verb, Layout layout, String argument) throws IOException {
    if (verb.equals("decode")) {
      ByteBuffer bytes = ByteBuffer.wrap(HexFormat.of().parseHex(argument));
      return JSON.writeValueAsString(FieldValues.decode(layout, bytes, 0));
    }
    byte[] bytes = new byte[layout.size()];
    FieldValues.encode(layout, JSON.readValue(argument, Map.class), ByteBuffer.wrap(bytes), 0);
    return HexFormat.of().formatHex(bytes);
  }
}
