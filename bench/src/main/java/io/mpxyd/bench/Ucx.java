package io.mpxyd.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** UCX's own benchmark, ucx_perftest: two processes, each spinning on a core of its own. */
final class Ucx implements Contender {
  /** As between two hosts, which share no memory. */
  static final Map<String, String> ONLY_VERBS = Map.of("UCX_TLS", "rc_v,ud_v,self");

  private static final String PROGRAM = "ucx_perftest";

  private static final String NEWER = "/opt/mpxyd-tests/openmpi/bin/" + PROGRAM;

  /** Its control port, 13337, in the listening state, as /proc/net/tcp shows it. */
  private static final Pattern LISTENING = Pattern.compile(":3419 0+:0+ 0A");

  private static final Pattern FIGURES = Pattern.compile("\\s*\\d+(\\s+[\\d.]+){7}\\s*");
  private static final int MEDIAN_MICROS = 1;
  private static final int MEAN_MICROS = 3;
  private static final int PER_SECOND = 7;

  private final String program;
  private final String name;
  private final Map<String, String> environment;
  private final Map<Work, Double> messagesPerSecond = new HashMap<>();

  private final @Nullable Device device;

  private Ucx(
      String program, String way, Map<String, String> environment, @Nullable Device device) {
    this.device = device;
    this.program = program;
    name = (program.equals(NEWER) ? "conda-forge's UCX " : "UCX ") + way;
    this.environment = environment;
  }

  static Contender overTcp() {
    return overTcp(PROGRAM);
  }

  static Contender overTcp(String program) {
    return new Ucx(program, "tcp", withWrittenBuffer("tcp"), null);
  }

  static Contender overSharedMemory(String program) {
    return new Ucx(program, "shared memory", withWrittenBuffer("sm"), null);
  }

  /** The system's, and any newer one that .ci/run has installed. */
  static List<String> programs() {
    return Files.isExecutable(Path.of(NEWER)) ? List.of(PROGRAM, NEWER) : List.of(PROGRAM);
  }

  /**
   * Otherwise every page that it sends is the one page of zeros, which stays in the nearest cache.
   */
  private static Map<String, String> withWrittenBuffer(String transport) {
    return Map.of(
        "UCX_TLS",
        transport,
        "UCX_NET_DEVICES",
        "lo",
        "UCX_ALLOC_PRIO",
        "heap",
        "MALLOC_PERTURB_",
        "1");
  }

  static Contender on(Device device) {
    return new Ucx(PROGRAM, "on " + device.name(), ONLY_VERBS, device);
  }

  static void requireInstalled() throws IOException {
    if (Arrays.stream(System.getenv().getOrDefault("PATH", "").split(":", -1))
        .noneMatch(folder -> Files.isExecutable(Path.of(folder, PROGRAM)))) {
      throw new IOException("UCX's " + PROGRAM + " is missing: apt-get install ucx-utils");
    }
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void warmUp(Work work, double seconds) throws IOException {
    if (device != null) {
      Device.warmUp(this, work, seconds);
    }
  }

  @Override
  public Sample sample(Work work, double seconds) throws IOException {
    return device == null ? runFor(work, seconds) : device.awake(() -> runFor(work, seconds));
  }

  private Sample runFor(Work work, double seconds) throws IOException {
    if (!messagesPerSecond.containsKey(work)) {
      run(work, work.bytes() > 4096 ? 500 : 20_000);
    }
    return run(work, (long) (messagesPerSecond.getOrDefault(work, 0.0) * seconds) + 100);
  }

  private Sample run(Work work, long count) throws IOException {
    boolean streams = work.kind() == Kind.STREAM;
    String test = "%s 127.0.0.1 -f -t %s -s %d -n %d -w %d";
    test = test.formatted(program, streams ? "tag_bw" : "tag_lat", work.bytes(), count, count / 5);
    try (Processes processes = new Processes()) {
      Process server = start(processes, 1, program).process();
      while (server.isAlive()
          && !LISTENING.matcher(Files.readString(Path.of("/proc/net/tcp"))).find()) {
        LockSupport.parkNanos(2_000_000);
      }
      List<String> lines = start(processes, 0, test).output().lines().toList();
      double[] figures =
          lines.stream()
              .filter(FIGURES.asMatchPredicate())
              .flatMap(line -> Arrays.stream(line.strip().split("\\s+", -1)))
              .mapToDouble(Double::parseDouble)
              .toArray();
      if (figures.length == 0) {
        throw new IOException(PROGRAM + " gave no result:\n" + String.join("\n", lines));
      }
      // A ping-pong's rate counts the messages of both directions.
      double rate = figures[PER_SECOND] / (streams ? 1 : 2);
      messagesPerSecond.put(work, rate);
      List<Double> micros = List.of(figures[MEAN_MICROS], figures[MEDIAN_MICROS]);
      return new Sample(count, work.bytes(), count / rate, 2 * count / rate, micros);
    }
  }

  private Processes.Child start(Processes processes, int core, String command) throws IOException {
    List<String> words = new ArrayList<>(device == null ? List.of() : device.prefix(core));
    words.addAll(List.of(command.split(" ", -1)));
    return processes.start(core, environment, words);
  }

  @Override
  public void close() {
    if (device != null) {
      device.close();
    }
  }
}
