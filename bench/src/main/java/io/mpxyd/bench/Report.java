package io.mpxyd.bench;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.mpxyd.bench.client.Client;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** The results, for people and for programs. */
record Report(List<Result> results, List<Series> paced) {
  private static final String COLUMNS = "%-14s %-5s %-22s %-22s %-22s %-15s %s";

  List<String> text() {
    List<String> lines = new ArrayList<>();
    lines.add(COLUMNS.formatted("row", "unit", "ours", "peer", "ratio", "target", "the peer"));
    for (Result result : results) {
      Row row = result.row();
      String target = (row.goal == Row.Goal.AT_MOST ? "<= " : ">= ") + result.target();
      lines.add(
          COLUMNS.formatted(
              row,
              row.unit,
              result.ours().spread(row.figure),
              result.peer().spread(result.peerFigure()),
              result.ratio(),
              row.hasTarget() ? target + (result.isMet() ? " met" : " MISSED") : "none",
              result.peer().name()));
    }
    lines.add("The secure rows have default settings, and the others fabric_encryption off.");
    for (Result result : results.stream().filter(Result::streams).toList()) {
      lines.add(
          "%-14s CPU seconds per GB %s, per million messages %s"
              .formatted(
                  result.row(),
                  both(result, Sample::cpuSecondsPerGigabyte),
                  both(result, Sample::cpuSecondsPerMillion)));
    }
    for (Result result : results.stream().filter(Result::hasSmallMessages).toList()) {
      lines.add(
          "%-14s median round trip of 64 B beside the bulk, ms %s"
              .formatted(result.row(), both(result, Sample::medianRoundTripMs)));
    }
    for (Series series : paced) {
      lines.add(
          "%s at %d messages a second, us by percentile: %s"
              .formatted(series.name(), JavaContender.PACED_PER_SECOND, percentiles(series)));
    }
    return lines;
  }

  String json() {
    ObjectNode all = JsonNodeFactory.instance.objectNode();
    for (Result result : results) {
      Row row = result.row();
      ObjectNode json = all.putObject(row.toString());
      put(json, "ours", result.ours().spread(row.figure));
      put(json, "peer", result.peer().spread(result.peerFigure()));
      put(json, "ratio", result.ratio());
      json.put("unit", row.unit).put("peer_name", result.peer().name());
      json.put("encrypted", row.isEncrypted());
      if (row.hasTarget()) {
        json.put("target", result.target()).put("met", result.isMet());
      }
      if (result.streams()) {
        put(json.putObject("cpu_seconds_per_gb"), result, Sample::cpuSecondsPerGigabyte);
        put(json.putObject("cpu_seconds_per_million"), result, Sample::cpuSecondsPerMillion);
      } else if (result.hasSmallMessages()) {
        put(json.putObject("small_round_trip_ms"), result, Sample::medianRoundTripMs);
      } else if (row == Row.LATENCY || row == Row.TAIL) {
        ObjectNode load = json.putObject("under_load");
        load.put("messages_per_second", JavaContender.PACED_PER_SECOND);
        percentiles(paced.get(0)).forEach(load.putObject("ours")::put);
        percentiles(paced.get(1)).forEach(load.putObject("peer")::put);
      }
    }
    return all.toString();
  }

  private static Map<String, BigDecimal> percentiles(Series series) {
    Map<String, BigDecimal> micros = new LinkedHashMap<>();
    for (double which : Client.PERCENTILES) {
      micros.put(label(which), Spread.round(series.median(sample -> sample.percentile(which))));
    }
    return micros;
  }

  static String label(double percentile) {
    return "p" + BigDecimal.valueOf(percentile).stripTrailingZeros().toPlainString();
  }

  private static String both(Result result, ToDoubleFunction<Sample> figure) {
    return "%s (peer %s)"
        .formatted(
            Spread.round(result.ours().median(figure)), Spread.round(result.peer().median(figure)));
  }

  private static void put(ObjectNode json, String name, Spread spread) {
    json.put(name, Spread.round(spread.median()));
    json.putArray(name + "_range")
        .add(Spread.round(spread.least()))
        .add(Spread.round(spread.most()));
  }

  private static void put(ObjectNode json, Result result, ToDoubleFunction<Sample> figure) {
    json.put("ours", Spread.round(result.ours().median(figure)));
    json.put("peer", Spread.round(result.peer().median(figure)));
  }
}
