package io.mpxyd.test.sim;

import java.util.LinkedHashMap;
import java.util.Map;

/** How often each fault struck and each path was taken, over any number of runs. */
final class Coverage {
  private final long[] faults = new long[Fault.values().length];
  private final long[] sights = new long[Sight.values().length];

  void count(Fault fault) {
    faults[fault.ordinal()]++;
  }

  void count(Sight sight) {
    add(sight, 1);
  }

  void add(Sight sight, long times) {
    sights[sight.ordinal()] += times;
  }

  long of(Sight sight) {
    return sights[sight.ordinal()];
  }

  Map<String, Long> byName() {
    Map<String, Long> counts = new LinkedHashMap<>();
    for (Fault fault : Fault.values()) {
      counts.put("fault " + fault, faults[fault.ordinal()]);
    }
    for (Sight sight : Sight.values()) {
      counts.put("path " + sight, of(sight));
    }
    return counts;
  }

  long of(Fault fault) {
    return faults[fault.ordinal()];
  }
}
