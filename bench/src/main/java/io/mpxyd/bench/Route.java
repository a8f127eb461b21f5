package io.mpxyd.bench;

import java.util.List;

/** A network between two hosts. Each has a bottleneck of 1 Gbit/s, with a queue of 10 ms. */
enum Route {
  /** One other TCP stream fills the bottleneck too. */
  RIVAL(0.2, 0.2, 0),
  JITTER(2, 12, 0),
  LOSS(1, 1, 0.01),
  /** A TCP proxy beside the sender hides the round trip from its kernel. */
  PROXY(10, 10, 0),
  /** We carry byte streams here, whose rings must grow to fill it. */
  LONG(20, 20, 0);

  final double leastRoundTripMs;
  final double mostRoundTripMs;
  final double loss;

  Route(double leastRoundTripMs, double mostRoundTripMs, double loss) {
    this.leastRoundTripMs = leastRoundTripMs;
    this.mostRoundTripMs = mostRoundTripMs;
    this.loss = loss;
  }

  /** Of two or more, one sends 64 bytes every 50 ms. */
  List<Integer> connections() {
    return this == LONG ? List.of(1, 2) : List.of(1, 2, 16);
  }
}
