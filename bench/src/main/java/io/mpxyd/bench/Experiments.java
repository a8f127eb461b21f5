package io.mpxyd.bench;

import io.mpxyd.bench.Contender.Kind;
import io.mpxyd.bench.Contender.Work;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Starts the contenders of each row, warms them up, and lets them take turns. */
final class Experiments {
  static final List<Integer> SIZES = List.of(64, 512, 4 << 10, 16 << 10, 64 << 10, 1 << 20);

  private static final int SMALL = 64;
  private static final int MEDIUM = 64 << 10;
  private static final int LARGE = 1 << 20;
  private static final int WARM_UP_TURNS = 4;
  private static final int MANY_CLIENTS = 8;
  private static final Work PING = new Work(Kind.PING_PONG, SMALL);
  private static final Work PACED = new Work(Kind.PACED, SMALL);

  /** How long all this takes. */
  record Effort(int rounds, double sampleSeconds, double warmUpSeconds) {}

  private final Effort effort;
  private List<Series> pingPongs = List.of();
  private List<Series> paced = List.of();

  Experiments(Effort effort) {
    this.effort = effort;
  }

  Result measure(Row row) throws IOException {
    List<Series> series =
        switch (row) {
          case LATENCY, TAIL -> pingPongs();
          case RATE -> stream(SMALL, Mpxyd.overTcp(SMALL, 1), AeronUdp.start(SMALL));
          case BW_64K ->
              stream(MEDIUM, Mpxyd.overTcp(MEDIUM, 1), AeronUdp.start(MEDIUM), Ucx.overTcp());
          case BW_1M -> stream(LARGE, Mpxyd.overTcp(LARGE, 1), Ucx.overTcp());
          case LOCAL_BW -> stream(LARGE, Mpxyd.onOneDaemon(LARGE), Ucx.overSharedMemory());
          case LOCAL_RATE -> stream(SMALL, Mpxyd.onOneDaemon(SMALL), Ucx.overSharedMemory());
          case LOCAL_LATENCY ->
              compare(List.of(PING), Mpxyd.onOneDaemon(SMALL), Ucx.overTcp()).get(0);
          case BUSY -> besideHogs();
          case MANY -> stream(SMALL, Mpxyd.overTcp(SMALL, MANY_CLIENTS), Mpxyd.overTcp(SMALL, 1));
        };
    // Only a row about throughput has more than one peer.
    Series best =
        Collections.max(
            series.subList(1, series.size()),
            Comparator.comparingDouble(peer -> peer.median(Sample::millionsPerSecond)));
    return new Result(row, series.get(0), best);
  }

  /** Ours and Aeron's latency under a fixed load, once a row about latency has been measured. */
  List<Series> paced() {
    return paced;
  }

  /** For each of the sizes: ours, Aeron's and UCX's. */
  List<List<Series>> bandwidthBySize() throws IOException {
    List<Work> works = SIZES.stream().map(bytes -> new Work(Kind.STREAM, bytes)).toList();
    return new Experiments(new Effort(3, effort.sampleSeconds(), effort.warmUpSeconds()))
        .compare(works, Mpxyd.overTcp(LARGE, 1), AeronUdp.start(LARGE), Ucx.overTcp());
  }

  List<Series> pingPongs() throws IOException {
    if (pingPongs.isEmpty()) {
      List<List<Series>> both =
          compare(List.of(PING, PACED), Mpxyd.overTcp(SMALL, 1), AeronUdp.start(SMALL));
      pingPongs = both.get(0);
      paced = both.get(1);
    }
    return pingPongs;
  }

  private List<Series> stream(int bytes, Contender... contenders) throws IOException {
    return compare(List.of(new Work(Kind.STREAM, bytes)), contenders).get(0);
  }

  /** For each work, a series of each contender. It closes them. */
  private List<List<Series>> compare(List<Work> works, Contender... contenders) throws IOException {
    List<List<Series>> all = new ArrayList<>();
    for (Work work : works) {
      List<Series> series = new ArrayList<>();
      // In turns too, since a pause takes a JVM down paths that it has not yet compiled.
      for (int turn = 0; turn < (all.isEmpty() ? WARM_UP_TURNS : 1); turn++) {
        for (Contender contender : contenders) {
          contender.warmUp(work, effort.warmUpSeconds() / WARM_UP_TURNS);
        }
      }
      for (Contender contender : contenders) {
        series.add(new Series(contender.name(), new ArrayList<>()));
      }
      for (int round = 0; round < effort.rounds(); round++) {
        for (int i = 0; i < contenders.length; i++) {
          series.get(i).samples().add(contenders[i].sample(work, effort.sampleSeconds()));
        }
      }
      all.add(series);
    }
    Arrays.stream(contenders).forEach(Contender::close);
    return all;
  }

  private List<Series> besideHogs() throws IOException {
    Series busy = new Series(Mpxyd.NAME, new ArrayList<>());
    Series quiet = new Series("our quiet median", new ArrayList<>());
    try (Contender ours = Mpxyd.overTcp(SMALL, 1)) {
      ours.warmUp(PING, effort.warmUpSeconds());
      for (int round = 0; round < effort.rounds(); round++) {
        try (Processes hogs = new Processes()) {
          for (int core = 0; core < 2; core++) {
            hogs.start(core, Map.of(), List.of("sh", "-c", "while :; do :; done"));
          }
          ours.warmUp(PING, effort.sampleSeconds());
          busy.samples().add(ours.sample(PING, effort.sampleSeconds()));
        }
        ours.warmUp(PING, 2 * effort.sampleSeconds());
        quiet.samples().add(ours.sample(PING, effort.sampleSeconds()));
      }
    }
    return List.of(busy, quiet);
  }
}
