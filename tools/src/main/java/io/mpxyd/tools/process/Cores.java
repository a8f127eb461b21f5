package io.mpxyd.tools.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The cores that the two sides of a measurement are bound to. */
public record Cores(int first, int second) {
  private static final String ALLOWED = "Cpus_allowed_list:";

  /** Two allowed cores, not threads of one if that can be helped. Empty also without taskset. */
  public static Optional<Cores> choose() {
    List<Integer> allowed = listed(Path.of("/proc/self/status"), ALLOWED);
    if (allowed.size() < 2 || !hasTaskset()) {
      return Optional.empty();
    }
    int first = allowed.get(0);
    List<Integer> siblings =
        listed(Path.of("/sys/devices/system/cpu/cpu" + first, "topology/thread_siblings_list"), "");
    int second =
        allowed.stream()
            .skip(1)
            .filter(core -> !siblings.contains(core))
            .findFirst()
            .orElse(allowed.get(1));
    return Optional.of(new Cores(first, second));
  }

  /** What to put before a command to bind it. */
  public static List<String> binding(int core) {
    return List.of("taskset", "-c", Integer.toString(core));
  }

  private static boolean hasTaskset() {
    return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(":", -1))
        .anyMatch(folder -> Files.isExecutable(Path.of(folder, "taskset")));
  }

  /** Reads the kernel's "0-3,8" from the line with that label. */
  private static List<Integer> listed(Path file, String label) {
    try {
      return Files.readAllLines(file).stream()
          .filter(line -> line.startsWith(label))
          .flatMap(line -> Arrays.stream(line.substring(label.length()).strip().split(",", -1)))
          .flatMapToInt(Cores::range)
          .boxed()
          .toList();
    } catch (IOException hidden) {
      return List.of();
    }
  }

  private static IntStream range(String text) {
    String[] ends = text.split("-", -1);
    return IntStream.rangeClosed(
        Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]));
  }
}
