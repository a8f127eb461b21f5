package io.mpxyd.bench;

import io.mpxyd.bench.client.Client;
import java.util.List;

/**
 * One short run.
 *
 * @param cpuSeconds of all the product's processes
 * @param micros one way, for a ping-pong: the mean, and then the percentiles that were measured
 */
record Sample(long messages, int bytes, double seconds, double cpuSeconds, List<Double> micros) {
  double millionsPerSecond() {
    return messages / seconds / 1e6;
  }

  double gigabytesPerSecond() {
    return millionsPerSecond() * bytes / 1e3;
  }

  double cpuSecondsPerMillion() {
    return cpuSeconds / (messages / 1e6);
  }

  double cpuSecondsPerGigabyte() {
    return cpuSecondsPerMillion() / bytes * 1e3;
  }

  double mean() {
    return micros.get(0);
  }

  double medianRoundTripMs() {
    return 2 * percentile(50) / 1e3;
  }

  double percentile(double which) {
    return micros.get(1 + Client.PERCENTILES.indexOf(which));
  }
}
