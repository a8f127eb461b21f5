package io.mpxyd.bench;

import io.mpxyd.bench.Contender.Kind;
import io.mpxyd.bench.Contender.Work;
import io.mpxyd.bench.client.VariedTransport;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts the contenders of each row, warms them up, and lets them take turns. */
final class Experiments {
  static final List<Integer> SIZES = List.of(64, 512, 4 << 10, 16 << 10, 64 << 10, 1 << 20);

  private static final int SMALL = 64;
  private static final int MEDIUM = 64 << 10;
  private static final int LARGE = 1 << 20;
  private static final int HUGE = 16 << 20;
  private static final int WARM_UP_TURNS = 4;
  private static final int MANY_CLIENTS = 8;
  private static final Work PING = new Work(Kind.PING_PONG, SMALL);
  private static final Work PACED = new Work(Kind.PACED, SMALL);

  /** TCP needs about a second to find its share of a route. */
  private static final Effort ON_ROUTES = new Effort(5, 0.9, 1);

  /** Two streams' shares swing between a quarter and three quarters for seconds at a time. */
  private static final Effort BESIDE_RIVAL = new Effort(5, 4, 1);

  private interface Ours {
    Contender start(Mpxyd build) throws IOException;
  }

  private interface Peer {
    Contender start() throws IOException;
  }

  /** How long all this takes. */
  record Effort(int rounds, double sampleSeconds, double warmUpSeconds) {}

  private final Effort effort;
  private final Mpxyd mpxyd;

  /** Another build of ours, which takes the place of every peer. */
  private final @Nullable Mpxyd other;

  private final Map<Route, List<List<Series>>> routes = new EnumMap<>(Route.class);
  private List<Series> pingPongs = List.of();
  private List<Series> paced = List.of();

  Experiments(Effort effort, Mpxyd mpxyd, @Nullable Mpxyd other) {
    this.effort = effort;
    this.mpxyd = mpxyd;
    this.other = other;
  }

  Result measure(Row row) throws IOException {
    List<Series> series =
        switch (row) {
          case LATENCY, TAIL -> pingPongs();
          case RATE ->
              stream(SMALL, ours -> ours.overTcp(SMALL, 1), () -> AeronDrivers.overUdp(SMALL));
          case MIXED_RATE ->
              stream(
                  SMALL,
                  ours -> ours.overTcp("mixed", VariedTransport.LONGEST_BYTES, 1, Duration.ZERO),
                  this::inClear);
          case WRITE_RATE ->
              stream(SMALL, ours -> ours.overTcp("writes", SMALL, 1, Duration.ZERO), this::inClear);
          case BW_64K ->
              stream(
                  MEDIUM,
                  ours -> ours.overTcp(MEDIUM, 1),
                  ucxAnd(Ucx::overTcp, () -> AeronDrivers.overUdp(MEDIUM)));
          case BW_1M -> stream(LARGE, ours -> ours.overTcp(LARGE, 1), ucxAnd(Ucx::overTcp));
          case LOCAL_BW ->
              stream(LARGE, ours -> ours.onOneDaemon(LARGE), ucxAnd(Ucx::overSharedMemory));
          case LOCAL_RATE ->
              stream(SMALL, ours -> ours.onOneDaemon(SMALL), ucxAnd(Ucx::overSharedMemory));
          case LOCAL_LATENCY ->
              compare(List.of(PING), start(ours -> ours.onOneDaemon(SMALL), ucxAnd(Ucx::overTcp)))
                  .get(0);
          case BUSY -> other == null ? besideHogs() : bothBesideHogs();
          case SECURE_BW ->
              stream(LARGE, ours -> encrypted(ours, LARGE), () -> JdkTls.start(LARGE));
          case SECURE_RATE -> stream(SMALL, ours -> encrypted(ours, SMALL), this::inClear);
          case SECURE_LATENCY ->
              compare(List.of(PING), start(ours -> encrypted(ours, SMALL), this::inClear)).get(0);
          case MANY -> many();
          case MOVERS ->
              stream(
                  HUGE, ours -> ours.onBothCores("auto", HUGE), () -> mpxyd.onBothCores("0", HUGE));
          case FIRST_SECOND -> firstSecond();
          case VERBS_RATE, VERBS_LATENCY, VERBS_BW -> stockProgram(row);
          case UCX_RATE -> stream(SMALL, ours -> Ucx.on(new Device(ours)), Ucx::overTcp);
          case MPI_RATE -> mpi(new Work(Kind.STREAM, SMALL));
          case MPI_BW -> mpi(new Work(Kind.STREAM, LARGE));
          case MPI_LATENCY -> mpi(PING);
          case CHANNEL_RATE, CHANNEL_LATENCY, IPC_RATE, IPC_LATENCY -> messageChannel(row);
          case SOCKET_LOCAL -> socket(1, PING);
          case SOCKET_BW -> socket(2, new Work(Kind.STREAM, MEDIUM));
          case GRPC_LOCAL -> grpc(1);
          case GRPC -> grpc(2);
          default -> onRoute(row.route().orElseThrow(), row.connections());
        };
    // For round trips too, the better peer is the one that makes more of them.
    Series best =
        Collections.max(
            series.subList(1, series.size()),
            Comparator.comparingDouble(peer -> peer.median(Sample::millionsPerSecond)));
    return new Result(row, series.get(0), best, other != null);
  }

  /** Ours and Aeron's latency under a fixed load, once a row about latency has been measured. */
  List<Series> paced() {
    return paced;
  }

  /** For each of the sizes: ours, Aeron's and UCX's. */
  List<List<Series>> bandwidthBySize() throws IOException {
    List<Work> works = SIZES.stream().map(bytes -> new Work(Kind.STREAM, bytes)).toList();
    return new Experiments(
            new Effort(3, effort.sampleSeconds(), effort.warmUpSeconds()), mpxyd, null)
        .compare(works, mpxyd.overTcp(LARGE, 1), AeronDrivers.overUdp(LARGE), Ucx.overTcp());
  }

  List<Series> pingPongs() throws IOException {
    if (pingPongs.isEmpty()) {
      List<List<Series>> both =
          compare(
              List.of(PING, PACED),
              start(ours -> ours.overTcp(SMALL, 1), () -> AeronDrivers.overUdp(SMALL)));
      pingPongs = both.get(0);
      paced = both.get(1);
    }
    return pingPongs;
  }

  private List<Series> stream(int bytes, Ours ours, Peer... peers) throws IOException {
    return compare(List.of(new Work(Kind.STREAM, bytes)), start(ours, peers)).get(0);
  }

  private static Peer[] ucxAnd(Function<String, Contender> way, Peer... others) {
    Stream<Peer> each = Ucx.programs().stream().map(program -> () -> way.apply(program));
    return Stream.concat(each, Stream.of(others)).toArray(Peer[]::new);
  }

  /** Each round has new daemons, which stand idle at first, and new clients. */
  private List<Series> firstSecond() throws IOException {
    Work work = new Work(Kind.STREAM, LARGE);
    Series cold = new Series(mpxyd.name(), new ArrayList<>());
    Series warm = new Series("ours once warm", new ArrayList<>());
    try (Contender old = mpxyd.overTcp(LARGE, 1)) {
      old.warmUp(work, effort.warmUpSeconds());
      for (int round = 0; round < 3; round++) {
        try (JavaContender fresh = mpxyd.overTcp("connect", LARGE, 1, Duration.ofSeconds(10))) {
          cold.samples().add(fresh.firstSecond(work));
        }
        warm.samples().add(old.sample(work, 1));
      }
    }
    return List.of(cold, warm);
  }

  private static Contender encrypted(Mpxyd build, int largestBytes) throws IOException {
    return build.withDefaults().overTcp(largestBytes, 1);
  }

  private Contender inClear() throws IOException {
    return mpxyd.overTcp(SMALL, 1);
  }

  /** For the rate it has deep queues, as our Java client does. */
  private List<Series> stockProgram(Row row) throws IOException {
    return switch (row) {
      case VERBS_RATE ->
          stream(
              SMALL, ours -> new Perftest(ours, "ib_send_bw -N -t 8192 -r 16384"), this::inClear);
      case VERBS_BW -> stream(LARGE, ours -> new Perftest(ours, "ib_write_bw -N"), Ucx::overTcp);
      default ->
          compare(List.of(PING), start(ours -> new Perftest(ours, "ib_send_lat"), this::inClear))
              .get(0);
    };
  }

  private List<Series> mpi(Work work) throws IOException {
    Contender[] both = start(ours -> new OpenMpi(new Device(ours)), () -> new OpenMpi(null));
    return compare(List.of(work), both).get(0);
  }

  private List<Series> messageChannel(Row row) throws IOException {
    boolean pings = row.goal == Row.Goal.AT_MOST;
    Contender[] all =
        row == Row.IPC_RATE || row == Row.IPC_LATENCY
            ? start(
                ours -> Streams.on(ours, 1, "channel", SMALL),
                ucxAnd(Ucx::overSharedMemory, () -> AeronDrivers.overIpc(SMALL, pings)))
            : start(
                ours -> Streams.on(ours, 2, "channel", SMALL), () -> AeronDrivers.overUdp(SMALL));
    return compare(List.of(pings ? PING : new Work(Kind.STREAM, SMALL)), all).get(0);
  }

  private List<Series> socket(int daemons, Work work) throws IOException {
    Contender[] both =
        start(
            ours -> Streams.on(ours, daemons, "socket", work.bytes()),
            () -> Streams.overLoopback("loopback TCP", "tcp", work.bytes()));
    return compare(List.of(work), both).get(0);
  }

  private List<Series> grpc(int daemons) throws IOException {
    return withLongWarmUp().stream(
        SMALL,
        ours -> Streams.on(ours, daemons, "grpc", SMALL),
        () -> Streams.overLoopback("Netty's epoll TCP", "epoll", SMALL));
  }

  /** For where the compilers have much to do. */
  private Experiments withLongWarmUp() {
    Effort longer = new Effort(effort.rounds(), effort.sampleSeconds(), 3 * effort.warmUpSeconds());
    return new Experiments(longer, mpxyd, other);
  }

  private List<Series> many() throws IOException {
    return withLongWarmUp().stream(
        SMALL, ours -> ours.overTcp(SMALL, MANY_CLIENTS), () -> mpxyd.overTcp(SMALL, 1));
  }

  private Contender[] start(Ours ours, Peer... peers) throws IOException {
    List<Contender> all = new ArrayList<>(List.of(ours.start(mpxyd)));
    for (Peer peer : other == null ? List.of(peers) : List.<Peer>of(() -> ours.start(other))) {
      all.add(peer.start());
    }
    return all.toArray(Contender[]::new);
  }

  /** A route's rows are measured together, as they share its relay and the daemons. */
  private List<Series> onRoute(Route route, int connections) throws IOException {
    if (!routes.containsKey(route)) {
      List<Work> works =
          route.connections().stream().map(count -> new Work(Kind.STREAM, 0, count)).toList();
      try (Network network = new Network(route)) {
        Contender[] contenders = start(network::carrying, network::carryingPlainTcp);
        Effort each = route == Route.RIVAL ? BESIDE_RIVAL : ON_ROUTES;
        routes.put(route, new Experiments(each, mpxyd, other).compare(works, contenders));
      }
    }
    return Objects.requireNonNull(routes.get(route)).get(route.connections().indexOf(connections));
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

  private List<Series> bothBesideHogs() throws IOException {
    Contender[] both = start(ours -> ours.overTcp(SMALL, 1));
    for (Contender each : both) {
      each.warmUp(PING, effort.warmUpSeconds());
    }
    try (Processes hogs = hogs()) {
      return new Experiments(new Effort(effort.rounds(), effort.sampleSeconds(), 1), mpxyd, other)
          .compare(List.of(PING), both)
          .get(0);
    }
  }

  private static Processes hogs() throws IOException {
    Processes hogs = new Processes();
    for (int core = 0; core < 2; core++) {
      hogs.start(core, Map.of(), List.of("sh", "-c", "while :; do :; done"));
    }
    return hogs;
  }

  private List<Series> besideHogs() throws IOException {
    Series busy = new Series(mpxyd.name(), new ArrayList<>());
    Series quiet = new Series("our quiet median", new ArrayList<>());
    try (Contender ours = mpxyd.overTcp(SMALL, 1)) {
      ours.warmUp(PING, effort.warmUpSeconds());
      for (int round = 0; round < effort.rounds(); round++) {
        try (Processes hogs = hogs()) {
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
