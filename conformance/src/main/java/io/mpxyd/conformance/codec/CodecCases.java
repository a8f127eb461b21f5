package io.mpxyd.conformance.codec;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Command;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Mismatch;
import io.mpxyd.conformance.run.Skip;
import io.mpxyd.conformance.run.Specification;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One case for each structure that has vectors. */
public final class CodecCases {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Its encoding loses bits. */
  private static final String ONLY_ENCODED = "mcm_wrc_info_2014";

  /** The command's answer to each question. */
  private record Answers(Map<String, String> byQuestion) {}

  private CodecCases() {}

  public static void declare(Cases.Group cases) {
    List<JsonNode> all = vectors();
    all.stream()
        .collect(
            Collectors.groupingBy(CodecCases::structOf, LinkedHashMap::new, Collectors.toList()))
        .forEach(
            (struct, vectors) ->
                cases.add(
                    "VEC-1",
                    struct,
                    trial -> {
                      Answers answers = trial.shared(Answers.class, () -> ask(trial, all));
                      vectors.forEach(vector -> check(vector, answers));
                    }));
  }

  private static List<JsonNode> vectors() {
    List<JsonNode> all = new ArrayList<>();
    for (String file : List.of("mcm", "mix", "additions")) {
      parse(Specification.file("vectors/" + file + ".json").orElseThrow()).forEach(all::add);
    }
    return all;
  }

  private static Answers ask(Trial trial, List<JsonNode> vectors) throws IOException {
    List<String> questions =
        vectors.stream().flatMap(vector -> Stream.of(encoding(vector), decoding(vector))).toList();
    try (Command command = Command.start(trial.codecCommand(), Map.of(), questions)) {
      command.expectExit(0, trial.patience().multipliedBy(2));
      List<String> lines = command.output().lines().map(String::strip).toList();
      Expect.equal("the number of lines that it printed", questions.size(), lines.size());
      Map<String, String> answers = new HashMap<>();
      IntStream.range(0, lines.size()).forEach(i -> answers.put(questions.get(i), lines.get(i)));
      return new Answers(answers);
    }
  }

  private static void check(JsonNode vector, Answers answers) {
    String name = vector.get("name").asText();
    String hex = answers.byQuestion().getOrDefault(encoding(vector), "");
    if (hex.equals("unknown")) {
      throw new Skip("the codec does not have it");
    }
    Expect.that(
        "the encoding of " + name,
        hex.matches("\\p{XDigit}*") && hex.length() % 2 == 0,
        "hexadecimal",
        Text.printable(hex));
    Expect.bytes(
        "the encoding of " + name,
        HexFormat.of().parseHex(vector.get("hex").asText()),
        HexFormat.of().parseHex(hex));
    if (!structOf(vector).equals(ONLY_ENCODED)) {
      JsonNode decoded = parse(answers.byQuestion().getOrDefault(decoding(vector), ""));
      for (Map.Entry<String, JsonNode> field : vector.get("fields").properties()) {
        Expect.same(field.getKey() + " of " + name, field.getValue(), decoded.path(field.getKey()));
      }
    }
  }

  private static String structOf(JsonNode vector) {
    return vector.get("struct").asText();
  }

  private static String encoding(JsonNode vector) {
    return "encode " + structOf(vector) + " " + vector.get("fields");
  }

  private static String decoding(JsonNode vector) {
    return "decode " + structOf(vector) + " " + vector.get("hex").asText();
  }

  private static JsonNode parse(String text) {
    try {
      return JSON.readTree(text);
    } catch (JsonProcessingException malformed) {
      throw new Mismatch("an answer", "JSON", Text.printable(text));
    }
  }
}
