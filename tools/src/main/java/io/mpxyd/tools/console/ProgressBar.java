package io.mpxyd.tools.console;

/** One line on stderr that is redrawn as bytes move. It stays silent unless that is a terminal. */
public final class ProgressBar implements AutoCloseable {
  private static final int WIDTH = 30;
  private static final long REDRAW_NANOS = 100_000_000;
  private static final String ERASE_LINE = "\r\u001b[K";

  private final boolean visible = Console.isTerminal(2);
  private final long totalBytes;
  private final long startedAt = System.nanoTime();
  private long drawnAt = startedAt - REDRAW_NANOS;

  /** With a total of 0, which stands for an unknown one too, it shows only the count. */
  public ProgressBar(long totalBytes) {
    this.totalBytes = totalBytes;
  }

  public void show(long bytes) {
    long now = System.nanoTime();
    if (!visible || now - drawnAt < REDRAW_NANOS) {
      return;
    }
    drawnAt = now;
    String speed = Units.speed(Units.perSecond((double) bytes, now - startedAt));
    System.err.print(ERASE_LINE + bar(bytes) + Units.size(bytes) + "  " + speed);
  }

  private String bar(long bytes) {
    if (totalBytes <= 0) {
      return "";
    }
    double share = Math.min(1, (double) bytes / totalBytes);
    int filled = (int) (share * WIDTH);
    return "[%s%s] %3d%%  "
        .formatted("#".repeat(filled), ".".repeat(WIDTH - filled), (int) (share * 100));
  }

  @Override
  public void close() {
    if (visible) {
      System.err.print(ERASE_LINE);
    }
  }
}
