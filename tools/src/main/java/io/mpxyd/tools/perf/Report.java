package io.mpxyd.tools.perf;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.mpxyd.tools.console.Units;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;

/** A run's figures, for people and for programs. */
public record Report(Plan plan, Result result, String topology, boolean pinned) {
  public String json() {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    json.put("mode", plan.mode().toString())
        .put("op", plan.op().toString())
        .put("size", plan.size())
        .put("depth", plan.depth())
        .put("verified", plan.verify())
        .put("registered", plan.registered())
        .put("topology", topology)
        .put("pinned", pinned)
        .put("seconds", BigDecimal.valueOf(result.nanos(), 9))
        .put("messages", result.messages());
    if (plan.mode() == Mode.LAT) {
      json.put("p50_us", oneWayMicros(result.p50Nanos()));
      json.put("p99_us", oneWayMicros(result.p99Nanos()));
    } else {
      json.put("messages_per_second", plain(messagesPerSecond()));
      json.put("bytes_per_second", plain(messagesPerSecond() * plan.size()));
    }
    return json.toString();
  }

  public List<String> text() {
    String setting = "%s (%s, %s)".formatted(plan, topology, pinned ? "pinned" : "not pinned");
    double seconds = result.nanos() / 1e9;
    String figures =
        plan.mode() == Mode.LAT
            ? "half a round trip: median %.2f us, 99th percentile %.2f us (%d round trips in %.2f s)"
                .formatted(
                    oneWayMicros(result.p50Nanos()),
                    oneWayMicros(result.p99Nanos()),
                    result.messages(),
                    seconds)
            : "%,.0f messages/s, %s (%d completed in %.2f s)"
                .formatted(
                    messagesPerSecond(),
                    Units.speed(messagesPerSecond() * plan.size()),
                    result.messages(),
                    seconds);
    return List.of(setting, figures);
  }

  private double messagesPerSecond() {
    return Units.perSecond((double) result.messages(), result.nanos());
  }

  private static double oneWayMicros(long roundTripNanos) {
    return roundTripNanos / 2000.0;
  }

  /** Without an exponent, which shell scripts cannot compare. */
  private static BigDecimal plain(double value) {
    return BigDecimal.valueOf(value).setScale(3, RoundingMode.HALF_EVEN);
  }
}
