package io.mpxyd.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.protocol.JsonFields.Leaf;
import io.mpxyd.protocol.catalogue.Structures;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class LayoutRoundTripTest {
  private static final byte GUARD = 0x5a;
  private static final int GUARD_BYTES = 16;

  @Property(seed = "6868", tries = 60)
  void everyFieldOfEveryLayoutKeepsItsValueAndStaysInsideItsStructure(
      @ForAll Random random, @ForAll @IntRange(max = 17) int base, @ForAll boolean littleEndian) {
    for (Layout layout : Structures.ALL) {
      byte[] memory = new byte[base + layout.size() + GUARD_BYTES];
      Arrays.fill(memory, GUARD);
      ByteBuffer buffer = ByteBuffer.wrap(memory);
      List<Leaf> leaves = leaves(layout, base);
      Collections.shuffle(leaves, random);
      Map<Leaf, String> values = new LinkedHashMap<>();
      leaves.forEach(leaf -> values.put(leaf, anyValue(leaf.field(), random)));

      values.forEach((leaf, value) -> leaf.put(buffer, value));

      buffer.order(littleEndian ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
      values.forEach(
          (leaf, value) ->
              assertThat(leaf.get(buffer))
                  .as("%s in %s", leaf.field().name(), layout.name())
                  .isEqualTo(value));
      for (int at = 0; at < memory.length; at++) {
        if (at < base || at >= base + layout.size()) {
          assertThat(memory[at]).as("byte %d around %s", at, layout.name()).isEqualTo(GUARD);
        }
      }
    }
  }

  @Property(seed = "6868", tries = 200)
  void textThatIsTooLongIsCutBetweenCharactersAndStillTerminated(
      @ForAll Random random, @ForAll @IntRange(min = 1, max = 12) int size) {
    StringBuilder text = new StringBuilder();
    random.ints(size, 0, 4).forEach(i -> text.append(List.of("a", "é", "語", "😀").get(i)));
    Field.Chars field = new Field.Chars("name", 0, size);
    ByteBuffer buffer = ByteBuffer.allocate(size);

    field.put(buffer, 0, text.toString());

    assertThat(field.isTerminated(buffer, 0)).isTrue();
    assertThat(text.toString()).startsWith(field.get(buffer, 0));
    assertThat(field.get(buffer, 0).getBytes(StandardCharsets.UTF_8).length)
        .isGreaterThanOrEqualTo(size - 4);
  }

  private static List<Leaf> leaves(Layout layout, int base) {
    List<Leaf> leaves = new ArrayList<>();
    for (Field field : layout.fields()) {
      if (field instanceof Field.Nested nested) {
        for (int at = 0; at < nested.size(); at += nested.layout().size()) {
          leaves.addAll(leaves(nested.layout(), base + nested.offset() + at));
        }
      } else {
        leaves.add(new Leaf(field, base));
      }
    }
    return leaves;
  }

  private static String anyValue(Field field, Random random) {
    if (field instanceof Field.Unsigned) {
      return "0x" + Long.toHexString(random.nextLong() >>> (Long.SIZE - Byte.SIZE * field.size()));
    }
    byte[] bytes = new byte[field.size()];
    random.nextBytes(bytes);
    String hex = HexFormat.of().formatHex(bytes);
    return field instanceof Field.Bytes ? hex : hex.substring(0, random.nextInt(field.size()));
  }
}
