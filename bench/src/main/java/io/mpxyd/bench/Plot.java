package io.mpxyd.bench;

import io.mpxyd.bench.client.Client;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.DoubleUnaryOperator;

/**
 * A line chart as SVG: evenly spaced labels along the bottom, and a logarithmic scale up the side.
 */
record Plot(String title, List<String> labels, Map<String, List<Double>> lines) {
  private static final int WIDTH = 640;
  private static final int HEIGHT = 360;
  private static final int LEFT = 60;
  private static final int RIGHT = WIDTH - 30;
  private static final int TOP = 64;
  private static final int BOTTOM = HEIGHT - 36;
  private static final List<String> COLOURS = List.of("#0b62a4", "#d9730d", "#2b8a3e");
  private static final List<String> DASHES = List.of("none", "7 4", "2 4");

  static Plot latency(List<Series> paced) {
    Map<String, List<Double>> lines = new LinkedHashMap<>();
    for (Series series : paced) {
      lines.put(
          series.name(),
          Client.PERCENTILES.stream()
              .map(which -> series.median(sample -> sample.percentile(which)))
              .toList());
    }
    return new Plot(
        "Half a round trip in microseconds: 64 bytes, %d times a second"
            .formatted(JavaContender.PACED_PER_SECOND),
        Client.PERCENTILES.stream().map(Report::label).toList(),
        lines);
  }

  static Plot bandwidth(List<List<Series>> bySize) {
    Map<String, List<Double>> lines = new LinkedHashMap<>();
    for (List<Series> atSize : bySize) {
      for (Series series : atSize) {
        lines
            .computeIfAbsent(series.name(), unused -> new ArrayList<>())
            .add(series.median(Sample::gigabytesPerSecond));
      }
    }
    return new Plot(
        "GB/s by the size of a message",
        Experiments.SIZES.stream()
            .map(bytes -> bytes < 1024 ? bytes + " B" : bytes / 1024 + " KiB")
            .toList(),
        lines);
  }

  String svg() {
    DoubleSummaryStatistics range =
        lines.values().stream().flatMap(List::stream).mapToDouble(Math::log10).summaryStatistics();
    int low = (int) Math.floor(range.getMin());
    int high = (int) Math.floor(range.getMax()) + 1;
    DoubleUnaryOperator height =
        value -> BOTTOM - (Math.log10(value) - low) / (high - low) * (BOTTOM - TOP);
    StringBuilder svg = new StringBuilder();
    add(
        svg,
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%1$d'",
        WIDTH,
        HEIGHT);
    add(
        svg,
        " font-family='sans-serif' font-size='13'><rect width='100%%' height='100%%' fill='#fff'/>");
    add(svg, "<text x='%d' y='22' font-weight='bold'>%s</text>", LEFT, title);
    for (int power = low; power <= high; power++) {
      for (int step : power == high ? List.of(1) : List.of(1, 2, 5)) {
        BigDecimal tick = BigDecimal.valueOf(step).scaleByPowerOfTen(power);
        double y = height.applyAsDouble(tick.doubleValue());
        add(svg, "<path d='M%d %.0fH%d' stroke='#ddd'/>", LEFT, y, RIGHT);
        add(
            svg,
            "<text x='%d' y='%.0f' text-anchor='end'>%s</text>",
            LEFT - 8,
            y + 4,
            tick.toPlainString());
      }
    }
    for (int i = 0; i < labels.size(); i++) {
      add(
          svg,
          "<text x='%d' y='%d' text-anchor='middle'>%s</text>",
          x(i),
          BOTTOM + 22,
          labels.get(i));
    }
    int index = 0;
    for (Map.Entry<String, List<Double>> line : lines.entrySet()) {
      int keyAt = LEFT + 140 * index;
      add(svg, "<text x='%d' y='48'>%s</text>", keyAt + 36, line.getKey());
      add(svg, "<path fill='none' stroke-width='2.5' stroke='%s'", COLOURS.get(index));
      add(svg, " stroke-dasharray='%s' d='M%d 44h30", DASHES.get(index++), keyAt);
      for (int i = 0; i < labels.size(); i++) {
        add(
            svg,
            " %s%d %.0f",
            i == 0 ? "M" : "L",
            x(i),
            height.applyAsDouble(line.getValue().get(i)));
      }
      add(svg, "'/>");
    }
    return svg.append("</svg>\n").toString();
  }

  private int x(int index) {
    return LEFT + 20 + index * (RIGHT - LEFT - 40) / (labels.size() - 1);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private static void add(StringBuilder svg, String format, Object... args) {
    svg.append(String.format(Locale.ROOT, format, args)).append(format.endsWith(">") ? "\n" : "");
  }
}
