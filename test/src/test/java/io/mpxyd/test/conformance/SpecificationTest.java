package io.mpxyd.test.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.Catalogue;
import io.mpxyd.conformance.run.Case;
import io.mpxyd.conformance.run.Specification;
import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.catalogue.Structures;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds docs/protocol to the suite's cases and to the codecs. */
class SpecificationTest {
  private static final Pattern TABLE =
      Pattern.compile(
          "^#### (\\w+) \\((\\d+) bytes\\)\n\n.*\n.*\n((?:\\|.*\n)+)", Pattern.MULTILINE);

  /**
   * Their codecs are constants, to which {@link #theRingTablesAreTheChannelsOffsets} holds them.
   */
  private static final Set<String> IN_SHARED_MEMORY =
      Set.of("ring_header", "send_slot", "recv_slot", "ring_span", "completion_slot", "copy_slot");

  private record Row(String field, int offset, String type) {}

  private record Table(String name, int size, List<Row> rows) {
    Map<String, Integer> offsets() {
      return rows.stream().collect(Collectors.toMap(Row::field, Row::offset));
    }

    @Override
    public String toString() {
      return name;
    }
  }

  @Test
  void everyMustHasACaseOrAStatedReason() {
    assertThat(Specification.requirements())
        .hasSizeGreaterThan(150)
        .filteredOn(each -> each.text().contains("MUST") && !each.text().contains("*Not tested: "))
        .extracting(Specification.Requirement::id)
        .filteredOn(id -> !checked().contains(id))
        .isEmpty();
  }

  @Test
  void noMustStandsOutsideARequirement() throws IOException {
    for (String page : pages()) {
      assertThat(page.split("\n\n"))
          .filteredOn(paragraph -> paragraph.contains("MUST") && !paragraph.contains("RFC 2119"))
          .allSatisfy(
              paragraph -> assertThat(Specification.parse(paragraph)).as(paragraph).isNotEmpty());
    }
  }

  @Test
  void numbersAndCasesAreUniqueAndEachCaseNamesRealRequirements() {
    assertThat(Specification.requirements())
        .extracting(Specification.Requirement::id)
        .doesNotHaveDuplicates()
        .containsAll(checked());
    assertThat(Catalogue.all()).extracting(Case::name).doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @MethodSource("tablesOnTheWire")
  void aTableIsItsCodecsLayout(Table table) {
    Layout layout = Structures.named(table.name).orElseThrow();

    assertThat(table.size).isEqualTo(layout.size());
    assertThat(table.rows).isSubsetOf(rowsOf(layout, "", 0).toList());
    assertThat(table.rows)
        .extracting(row -> row.field.split("\\.")[0])
        .containsAll(layout.fields().stream().map(Field::name).toList());
  }

  @Test
  void theRingTablesAreTheChannelsOffsets() throws IOException {
    Map<String, Table> tables = tables().collect(Collectors.toMap(Table::name, each -> each));

    assertThat(tables.get("ring_header").size).isEqualTo(Ring.HEADER_BYTES);
    assertThat(tables.get("ring_header").offsets())
        .isEqualTo(
            Map.of(
                "wake",
                Ring.WAKE_AT,
                "unwatched",
                Ring.UNWATCHED_AT,
                "blocked",
                Ring.BLOCKED_AT,
                "sleeps",
                Ring.SLEEPS_AT,
                "notify",
                Ring.NOTIFY_AT,
                "patient",
                Ring.PATIENT_AT,
                "produced",
                Ring.PRODUCED_AT,
                "released",
                Ring.RELEASED_AT));
    assertThat(tables.get("send_slot").size).isEqualTo(WorkSlot.SEND_BYTES);
    assertThat(tables.get("send_slot").offsets())
        .containsAllEntriesOf(
            Map.of(
                "id",
                WorkSlot.ID,
                "opcode",
                WorkSlot.OPCODE,
                "span",
                WorkSlot.SPAN,
                "remote_address",
                WorkSlot.REMOTE_ADDRESS,
                "remote_key",
                WorkSlot.REMOTE_KEY,
                "operand",
                WorkSlot.OPERAND,
                "swap",
                WorkSlot.SWAP));
    assertThat(tables.get("recv_slot").size).isEqualTo(WorkSlot.RECEIVE_BYTES);
    assertThat(tables.get("send_slot").rows).containsAll(tables.get("recv_slot").rows);
    assertThat(tables.get("ring_span").size).isEqualTo(WorkSlot.SPAN_BYTES);
    assertThat(tables.get("ring_span").offsets())
        .isEqualTo(
            Map.of(
                "region_id",
                WorkSlot.SPAN_REGION,
                "length",
                WorkSlot.SPAN_LENGTH,
                "offset",
                WorkSlot.SPAN_OFFSET));
    assertThat(tables.get("completion_slot").size).isEqualTo(CompletionSlot.BYTES);
    assertThat(tables.get("completion_slot").offsets())
        .containsAllEntriesOf(
            Map.of(
                "id",
                CompletionSlot.ID,
                "value",
                CompletionSlot.VALUE,
                "token",
                CompletionSlot.TOKEN,
                "position",
                CompletionSlot.POSITION,
                "length",
                CompletionSlot.LENGTH,
                "kind",
                CompletionSlot.KIND));
  }

  @Test
  void theCopySlotsTableIsTheChannelsOffsets() throws IOException {
    Map<String, Table> tables = tables().collect(Collectors.toMap(Table::name, each -> each));

    assertThat(tables.get("copy_slot").size).isEqualTo(CopySlot.BYTES);
    assertThat(tables.get("copy_slot").offsets())
        .isEqualTo(
            Map.of(
                "kind",
                CopySlot.KIND,
                "outcome",
                CopySlot.OUTCOME,
                "follows",
                CopySlot.FOLLOWS,
                "length",
                CopySlot.LENGTH,
                "region",
                CopySlot.REGION,
                "staging",
                CopySlot.STAGING,
                "region_offset",
                CopySlot.REGION_OFFSET,
                "staging_offset",
                CopySlot.STAGING_OFFSET));
  }

  @Test
  void theFieldsThatShareAWordAreWhereTheTablesSay() throws IOException {
    Map<String, Table> tables = tables().collect(Collectors.toMap(Table::name, each -> each));
    Map<String, Integer> send = tables.get("send_slot").offsets();
    Map<String, Integer> completion = tables.get("completion_slot").offsets();
    ByteBuffer slot = ByteBuffer.allocate(WorkSlot.SEND_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    slot.put(send.get("flags"), (byte) 1).put(send.get("span_count"), (byte) 3);
    slot.putInt(send.get("immediate"), 0x01020304);
    slot.put(completion.get("status"), (byte) 10).put(completion.get("flags"), (byte) 2);

    long head = slot.getLong(WorkSlot.OPCODE);
    assertThat(WorkSlot.isSignalled(head)).isTrue();
    assertThat(WorkSlot.spanCount(head)).isEqualTo(3);
    assertThat(WorkSlot.immediate(head)).isEqualTo(0x01020304);
    assertThat(slot.getInt(CompletionSlot.KIND))
        .isEqualTo(CompletionSlot.outcome(0, 10, CompletionSlot.DELIVERY_UNKNOWN));
  }

  @Test
  void theTablesOfOpsAndCausesAreTheCodecs() {
    String page = Specification.file("mix.md").orElseThrow();

    assertThat(Cause.values())
        .allSatisfy(cause -> assertThat(page).contains("| " + cause.code + " | " + cause + " |"));
    assertThat(MixOp.values())
        .allSatisfy(
            op ->
                assertThat(page)
                    .containsPattern(
                        "\\| " + op.code + " \\| " + op + " \\|.*`" + op.layout.name() + "`"));
  }

  static Stream<Table> tablesOnTheWire() throws IOException {
    return tables().filter(table -> !IN_SHARED_MEMORY.contains(table.name));
  }

  private static Set<String> checked() {
    return Catalogue.all().stream()
        .flatMap(each -> each.requirements().stream())
        .collect(Collectors.toSet());
  }

  private static List<String> pages() throws IOException {
    try (Stream<Path> files = Files.list(Program.ROOT.resolve("docs/protocol"))) {
      return files
          .map(file -> file.getFileName().toString())
          .filter(name -> name.endsWith(".md"))
          .map(name -> Specification.file(name).orElseThrow())
          .toList();
    }
  }

  private static Stream<Table> tables() throws IOException {
    return pages().stream()
        .flatMap(page -> TABLE.matcher(page).results())
        .map(
            found ->
                new Table(
                    found.group(1),
                    Integer.parseInt(found.group(2)),
                    found.group(3).lines().flatMap(SpecificationTest::rows).toList()));
  }

  /** One line can stand for several fields of a type. */
  private static Stream<Row> rows(String line) {
    String[] cells = line.split(" *\\| *");
    String[] fields = cells[1].split(", ");
    String[] offsets = cells[2].split(", ");
    assertThat(offsets).as(line).hasSameSizeAs(fields);
    return IntStream.range(0, fields.length)
        .mapToObj(i -> new Row(fields[i], Integer.parseInt(offsets[i]), cells[3]));
  }

  private static Stream<Row> rowsOf(Layout layout, String prefix, int base) {
    return layout.fields().stream()
        .flatMap(
            field -> {
              Row row = new Row(prefix + field.name(), base + field.offset(), typeOf(field));
              return field instanceof Field.Nested inner
                  ? Stream.concat(
                      Stream.of(row), rowsOf(inner.layout(), row.field + ".", row.offset))
                  : Stream.of(row);
            });
  }

  private static String typeOf(Field field) {
    if (field instanceof Field.Unsigned number) {
      return "u" + 8 * number.size() + (number.order() == ByteOrder.BIG_ENDIAN ? "" : "le");
    }
    if (field instanceof Field.Nested inner) {
      return inner.layout().name() + (inner.count() == 1 ? "" : "[" + inner.count() + "]");
    }
    return (field instanceof Field.Chars ? "text[" : "bytes[") + field.size() + "]";
  }
}
