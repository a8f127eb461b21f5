package io.mpxyd.daemon.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.UnsynchronizedAppenderBase;
import io.mpxyd.protocol.Text;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.concurrent.atomic.AtomicLong;

/** Writes events as lines, behind the queue, and owns up to those that were lost. */
final class LogWriter extends UnsynchronizedAppenderBase<ILoggingEvent> {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSX").withZone(ZoneOffset.UTC);

  private final AtomicLong lost = new AtomicLong();
  private volatile OutputStream out;

  LogWriter(OutputStream out) {
    this.out = out;
  }

  /** Returns the stream that was in use. Never waits for a write. */
  OutputStream switchTo(OutputStream next) {
    OutputStream previous = out;
    out = next;
    return previous;
  }

  void countLost() {
    lost.incrementAndGet();
  }

  @Override
  protected void append(ILoggingEvent event) {
    long missing = lost.getAndSet(0);
    StringBuilder text = new StringBuilder();
    if (missing > 0) {
      String loss = missing + " lines were lost, because the log was too slow or its disk full";
      text.append(line(event.getInstant(), Level.WARN, "cli", loss));
    }
    text.append(
        line(event.getInstant(), event.getLevel(), part(event), event.getFormattedMessage()));
    if (event.getThrowableProxy() != null) {
      ThrowableProxyUtil.asString(event.getThrowableProxy())
          .lines()
          .forEach(frame -> text.append("    ").append(Text.printable(frame.strip())).append('\n'));
    }
    if (!write(text.toString().getBytes(UTF_8))) {
      lost.addAndGet(missing + 1);
    }
  }

  private boolean write(byte[] bytes) {
    OutputStream target = out;
    try {
      target.write(bytes);
      return true;
    } catch (IOException fullOrClosed) {
      return target != out && write(bytes);
    }
  }

  private static String line(Instant time, Level level, String part, String message) {
    return "%s %-5s %s: %s\n"
        .formatted(TIME.format(time), level, part, Text.printable(String.valueOf(message)));
  }

  /** The daemon's package that logged: cm, client, fabric and so on. */
  private static String part(ILoggingEvent event) {
    String name = event.getLoggerName();
    return name.startsWith(Log.PREFIX)
        ? name.substring(Log.PREFIX.length()).split("\\.", 2)[0]
        : name;
  }
}
