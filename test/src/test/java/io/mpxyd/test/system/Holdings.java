package io.mpxyd.test.system;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** What a process holds of the things that a client or a link can leak. */
public record Holdings(long descriptors, long sharedMappings) {
  public static Holdings of(long pid) throws IOException {
    Path process = Path.of("/proc/" + pid);
    try (Stream<Path> descriptors = Files.list(process.resolve("fd"));
        Stream<String> maps = Files.lines(process.resolve("maps"))) {
      return new Holdings(
          descriptors.filter(Holdings::isNoPlainFile).count(),
          maps.filter(line -> line.contains("memfd:mpxyd")).count());
    }
  }

  static long availableBytes() throws IOException {
    return Files.readAllLines(Path.of("/proc/meminfo")).stream()
        .filter(line -> line.startsWith("MemAvailable:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
        .sum();
  }

  /** Freeing is done in the background, so this waits for it. */
  public void awaitNoMoreIn(long pid) {
    soon()
        .atMost(SystemTestBase.PATIENCE)
        .untilAsserted(
            () -> {
              Holdings now = of(pid);
              assertThat(now.descriptors).as("descriptors").isLessThanOrEqualTo(descriptors);
              assertThat(now.sharedMappings)
                  .as("shared mappings")
                  .isLessThanOrEqualTo(sharedMappings);
            });
  }

  /** The JVM opens its jars when it first needs them. */
  private static boolean isNoPlainFile(Path descriptor) {
    try {
      return Files.readSymbolicLink(descriptor).toString().matches("(socket|anon_inode|/memfd):.*");
    } catch (IOException closedMeanwhile) {
      return false;
    }
  }
}
