package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Under each ulimit the library works, or names that limit and works once it is lifted. */
@Tag("slow")
class LibraryLimitsTest extends SystemTestBase {
  private Host host;

  @BeforeEach
  void startDaemon() throws Exception {
    host = closeLater(Host.configured().embed());
  }

  @ParameterizedTest
  @ValueSource(strings = {"-XX:-DisableExplicitGC", "-XX:+DisableExplicitGC"})
  void closedRegionsGiveBackTheirAddressSpace(String option) throws Exception {
    List<String> lines = run("v", option);

    assertMostIsLeft(lines.get(0));
    assertThat(lines.get(1)).startsWith("NO_RESOURCES").contains("address space", "ulimit -v");
    assertThat(lines.get(2)).isEqualTo("works");
  }

  @Test
  void closedRegionsDoNotCountAsData() throws Exception {
    List<String> lines = run("d");

    assertMostIsLeft(lines.get(0));
    assertThat(lines.subList(1, 3)).containsOnly("works");
  }

  @ParameterizedTest(name = "ulimit -{0}")
  @CsvSource({"f, false", "n, false", "u, true"})
  void aLimitThatIsReachedIsNamed(String letter, boolean allocates) throws Exception {
    List<String> all = run(letter, "-Xlog:disable");
    List<String> lines = all.subList(all.indexOf("limited") + 1, all.size());

    assertThat(lines).hasSize(4).endsWith("works");
    assertThat(lines.get(1).equals("works")).as(lines.get(1)).isEqualTo(allocates);
    assertThat(allocates ? List.of(lines.get(0), lines.get(2)) : lines.subList(0, 3))
        .allSatisfy(
            line -> assertThat(line).startsWith("NO_RESOURCES").contains("ulimit -" + letter));
  }

  @Test
  void aDescriptorThatCannotBeSentFailsItsOwnCallAndNoOther() throws Exception {
    List<String> lines = run("in-flight");

    assertThat(lines.get(0)).startsWith("NO_RESOURCES").contains("on their way", "ulimit -n");
    assertThat(lines.subList(1, lines.size())).containsExactly("port 4242", "works");
  }

  @Test
  void theOtherLimitsDoNotMatter() throws Exception {
    String limits = "ulimit -l 0 -s 512 -m 1024 -q 0 -i 0 -x 0 -c 0 && exec \"$@\"";

    assertThat(
            closeLater(
                    Jvms.own()
                        .run(
                            List.of("bash", "-c", limits, "-"),
                            List.of(),
                            LimitedProgram.class,
                            host.socket))
                .exits(0)
                .out())
        .isEqualTo("works\n");
  }

  /** Of 256 MiB. */
  private static void assertMostIsLeft(String line) {
    assertThat(Integer.parseInt(line.replace("left at least ", ""))).isGreaterThan(128);
  }

  private List<String> run(String letter, String... options) throws Exception {
    // Each further arena of malloc's would take 64 MiB, at a moment of its own choosing.
    List<String> prefix = List.of("env", "MALLOC_ARENA_MAX=1");
    return closeLater(
            Jvms.own().run(prefix, List.of(options), LimitedProgram.class, host.socket, letter))
        .exits(0)
        .out()
        .lines()
        .toList();
  }
}
