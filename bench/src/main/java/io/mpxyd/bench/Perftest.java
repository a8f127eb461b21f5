package io.mpxyd.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;

/** A stock program of perftest under 'mpxy run'. Each side shares a core with its daemon. */
final class Perftest implements Contender {
  /** Its control port, 18515, in the listening state, as /proc/net/tcp shows it. */
  private static final Pattern LISTENING = Pattern.compile(":4853 0+:0+ 0A");

  private static final Pattern FIGURES = Pattern.compile("\\s*\\d+\\s+\\d+(\\s+[\\d.]+)+\\s*");
  private static final int MEBIBYTES_PER_SECOND = 3;
  private static final int MEDIAN_MICROS = 4;
  private static final int MEAN_MICROS = 5;
  private static final int LEAST_COUNT = 500;

  private final String program;
  private final Device device;
  private double messagesPerSecond;

  /** The program may come with options. */
  Perftest(Mpxyd mpxyd, String program) throws IOException {
    this.program = program;
    device = new Device(mpxyd);
  }

  @Override
  public String name() {
    return program.split(" ", -1)[0] + " on " + device.name();
  }

  @Override
  public void warmUp(Work work, double seconds) throws IOException {
    Device.warmUp(this, work, seconds);
  }

  @Override
  public Sample sample(Work work, double seconds) throws IOException {
    long count = (long) (messagesPerSecond * seconds) + LEAST_COUNT;
    // Daemons on one address have the same LID, so -x has them find each other by GID.
    String command = "%s -F -x 0 -s %d -n %d".formatted(program, work.bytes(), count);
    double[] figures = device.awake(() -> run(command));
    List<Double> micros = List.of();
    if (work.kind() == Kind.STREAM) {
      messagesPerSecond = figures[MEBIBYTES_PER_SECOND] * (1 << 20) / work.bytes();
    } else {
      messagesPerSecond = 1e6 / (2 * figures[MEAN_MICROS]);
      micros = List.of(figures[MEAN_MICROS], figures[MEDIAN_MICROS]);
    }
    double took = count / messagesPerSecond;
    return new Sample(count, work.bytes(), took, 2 * took, micros); // Both sides spin.
  }

  private double[] run(String command) throws IOException {
    try (Processes sides = new Processes()) {
      Processes.Child server = start(sides, 1, command);
      while (!LISTENING.matcher(Files.readString(Path.of("/proc/net/tcp"))).find()) {
        if (!server.process().isAlive()) {
          throw failure(server.output().lines().toList());
        }
        LockSupport.parkNanos(2_000_000);
      }
      List<String> lines = start(sides, 0, command + " 127.0.0.1").output().lines().toList();
      String figures =
          lines.stream()
              .filter(FIGURES.asMatchPredicate())
              .findFirst()
              .orElseThrow(() -> failure(lines));
      return Arrays.stream(figures.strip().split("\\s+", -1))
          .mapToDouble(Double::parseDouble)
          .toArray();
    }
  }

  private Processes.Child start(Processes sides, int core, String command) throws IOException {
    List<String> words = new ArrayList<>(device.prefix(core));
    words.addAll(List.of(command.split(" ", -1)));
    return sides.start(core, Map.of(), words);
  }

  private IOException failure(List<String> output) {
    return new IOException(
        program + ", of Debian's perftest, gave no result:\n" + String.join("\n", output));
  }

  @Override
  public void close() {
    device.close();
  }
}
