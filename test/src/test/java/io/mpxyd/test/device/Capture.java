package io.mpxyd.test.device;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** One recorded connection between two of upstream's endpoints. */
record Capture(
    String client, String server, int bufferBytes, boolean immediate, List<Event> events) {
  /** One message. Its payload is empty if it is too long to have been kept. */
  record Event(
      String kind, boolean fromClient, int slot, int length, String opcode, ByteBuffer payload) {}

  static Capture load(String name) throws IOException {
    JsonNode root =
        new ObjectMapper().readTree(Capture.class.getResource("/captured/" + name + ".json"));
    List<Event> events = new ArrayList<>();
    for (JsonNode event : root.get("events")) {
      events.add(
          new Event(
              event.get("kind").asText(),
              event.get("direction").asText().startsWith("client"),
              event.path("slot").asInt(),
              event.get("length").asInt(),
              event.get("verbs_opcode").asText(),
              ByteBuffer.wrap(HexFormat.of().parseHex(event.path("payload_hex").asText()))));
    }
    return new Capture(
        root.get("client").asText(),
        root.get("server").asText(),
        root.get("buffer_bytes").asInt(),
        name.contains("writeimm"),
        events);
  }

  List<Event> of(boolean fromClient, String kind) {
    return events.stream()
        .filter(event -> event.fromClient == fromClient && event.kind.equals(kind))
        .toList();
  }
}
