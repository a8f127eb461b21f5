package io.mpxyd.tools.perf;

import java.util.Locale;

/** What is measured. Rate and bandwidth differ only in their default size. */
public enum Mode {
  LAT(64),
  RATE(64),
  BW(1 << 20);

  private final int defaultSize;

  Mode(int defaultSize) {
    this.defaultSize = defaultSize;
  }

  public int defaultSize() {
    return defaultSize;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
