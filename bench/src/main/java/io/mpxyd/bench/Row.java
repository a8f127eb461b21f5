package io.mpxyd.bench;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToDoubleFunction;

/** A comparison, and the ratio that we aim for. */
enum Row {
  LATENCY("us", Goal.AT_MOST, 0.8, sample -> sample.percentile(50)),
  TAIL("us", Goal.AT_MOST, 0.9, sample -> sample.percentile(99)),
  RATE("M/s", Goal.AT_LEAST, 1.2, Sample::millionsPerSecond),
  MIXED_RATE("M/s", Goal.AT_LEAST, 0.8, Sample::millionsPerSecond),
  WRITE_RATE("M/s", Goal.AT_LEAST, 0.8, Sample::millionsPerSecond),
  BW_64K("GB/s", Goal.AT_LEAST, 1.6, Sample::gigabytesPerSecond),
  BW_1M("GB/s", Goal.AT_LEAST, 1.1, Sample::gigabytesPerSecond),
  LOCAL_BW("GB/s", Goal.AT_LEAST, 2.5, Sample::gigabytesPerSecond),
  LOCAL_RATE("M/s", Goal.AT_LEAST, 1.3, Sample::millionsPerSecond),
  LOCAL_LATENCY("us", Goal.AT_MOST, 0.6, sample -> sample.percentile(50)),
  BUSY("us", Goal.AT_MOST, 8, Sample::mean),
  MANY("M/s", Goal.AT_LEAST, 0.9, Sample::millionsPerSecond),
  MOVERS("GB/s", Goal.AT_LEAST, 1.5, Sample::gigabytesPerSecond),
  FIRST_SECOND("GB/s", Goal.AT_LEAST, 0.5, Sample::gigabytesPerSecond),
  SECURE_BW("GB/s", Goal.AT_LEAST, 1.2, Sample::gigabytesPerSecond),
  SECURE_RATE("M/s", Goal.AT_LEAST, 0.7, Sample::millionsPerSecond),
  SECURE_LATENCY("us", Goal.AT_MOST, 1.25, sample -> sample.percentile(50)),
  VERBS_RATE("M/s", Goal.AT_LEAST, 0.5, Sample::millionsPerSecond),
  VERBS_LATENCY("us", Goal.AT_MOST, 1.2, sample -> sample.percentile(50)),
  VERBS_BW("GB/s", Goal.AT_LEAST, 0.7, Sample::gigabytesPerSecond),
  UCX_RATE("M/s", Goal.AT_LEAST, 10, Sample::millionsPerSecond),
  MPI_RATE("M/s", Goal.AT_LEAST, 5, Sample::millionsPerSecond),
  MPI_BW("GB/s", Goal.AT_LEAST, 0.6, Sample::gigabytesPerSecond),
  MPI_LATENCY("us", Goal.AT_MOST, Double.NaN, sample -> sample.percentile(50)),
  CHANNEL_RATE("M/s", Goal.AT_LEAST, 1.5, Sample::millionsPerSecond),
  CHANNEL_LATENCY("us", Goal.AT_MOST, 0.9, sample -> sample.percentile(50)),
  IPC_RATE("M/s", Goal.AT_LEAST, 1.0, Sample::millionsPerSecond),
  IPC_LATENCY("us", Goal.AT_MOST, 1.2, sample -> sample.percentile(50)),
  SOCKET_LOCAL("M/s", Goal.AT_LEAST, 10, Sample::millionsPerSecond),
  SOCKET_BW("GB/s", Goal.AT_LEAST, 1.0, Sample::gigabytesPerSecond),
  GRPC_LOCAL("M/s", Goal.AT_LEAST, 1.2, Sample::millionsPerSecond),
  GRPC("M/s", Goal.AT_LEAST, 0.9, Sample::millionsPerSecond),
  RIVAL_1,
  RIVAL_2,
  RIVAL_16,
  JITTER_1,
  JITTER_2,
  JITTER_16,
  LOSS_1,
  LOSS_2,
  LOSS_16,
  PROXY_1,
  PROXY_2,
  PROXY_16,
  LONG_1,
  LONG_2;

  enum Goal {
    AT_MOST,
    AT_LEAST
  }

  final String unit;
  final Goal goal;
  final double target;

  @SuppressWarnings("ImmutableEnumChecker") // None of them has state.
  final ToDoubleFunction<Sample> figure;

  /** Its name gives the route and the number of connections. */
  Row() {
    this("MB/s", Goal.AT_LEAST, 0.8, sample -> 1000 * sample.gigabytesPerSecond());
  }

  Row(String unit, Goal goal, double target, ToDoubleFunction<Sample> figure) {
    this.unit = unit;
    this.goal = goal;
    this.target = target;
    this.figure = figure;
  }

  /** What the other side of the comparison is judged by. */
  ToDoubleFunction<Sample> peerFigure() {
    return this == BUSY ? LATENCY.figure : figure;
  }

  Optional<Route> route() {
    return Arrays.stream(Route.values()).filter(route -> name().startsWith(route + "_")).findAny();
  }

  int connections() {
    return Integer.parseInt(name().substring(name().indexOf('_') + 1));
  }

  /** One without is only reported. */
  boolean hasTarget() {
    return !Double.isNaN(target);
  }

  boolean isEncrypted() {
    return name().startsWith("SECURE_");
  }

  boolean isNative() {
    return name().matches("(VERBS|UCX|MPI)_.*");
  }

  boolean isOfStreams() {
    return name().matches("(CHANNEL|IPC|SOCKET|GRPC).*");
  }

  boolean needsUcx() {
    return Set.of(
            BW_64K,
            BW_1M,
            LOCAL_BW,
            LOCAL_RATE,
            LOCAL_LATENCY,
            VERBS_BW,
            UCX_RATE,
            IPC_RATE,
            IPC_LATENCY)
        .contains(this);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
