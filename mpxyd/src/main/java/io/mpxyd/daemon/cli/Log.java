package io.mpxyd.daemon.cli;

import ch.qos.logback.classic.AsyncAppender;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import io.mpxyd.daemon.config.FileFaults;
import io.mpxyd.daemon.config.LogTarget;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Set;

/** The daemon's log: Logback, behind a queue that drops lines rather than make a thread wait. */
final class Log implements AutoCloseable {
  static final String PREFIX = "io.mpxyd.daemon.";

  private static final int QUEUE_LINES = 8192;
  private static final int FLUSH_MS = 2000;
  private static final int VERBOSE = 0x40;

  /** The bits of log_level that make each package log its details. */
  private static final Map<String, Integer> DETAIL_BITS =
      Map.of(
          "cm", 0x1 | 0x2,
          "fabric", 0x2 | 0x8,
          "proxy", 0x4 | 0x10,
          "client", 0x8,
          "engine", 0x20);

  private static final OutputStream STDOUT = new FileOutputStream(FileDescriptor.out);
  private static final OutputStream STDERR = new FileOutputStream(FileDescriptor.err);

  private final LoggerContext context;
  private final LogWriter writer;
  private final AsyncAppender queue;

  Log(LoggerContext context, OutputStream out, int mask) {
    this.context = context;
    context.reset();
    writer = new LogWriter(out);
    writer.setContext(context);
    writer.start();
    queue =
        new AsyncAppender() {
          @Override
          protected void append(ILoggingEvent event) {
            if (getRemainingCapacity() == 0) {
              writer.countLost();
            } else {
              super.append(event);
            }
          }
        };
    queue.setContext(context);
    queue.setName("log");
    queue.setQueueSize(QUEUE_LINES);
    queue.setDiscardingThreshold(0);
    queue.setNeverBlock(true);
    queue.setMaxFlushTime(FLUSH_MS);
    queue.addAppender(writer);
    queue.start();
    context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(queue);
    setMask(mask);
  }

  static OutputStream open(LogTarget target) throws IOException {
    if (!(target instanceof LogTarget.File file)) {
      return target == LogTarget.Standard.STDOUT ? STDOUT : STDERR;
    }
    try {
      Files.newByteChannel(
              file.path(),
              Set.of(StandardOpenOption.CREATE, StandardOpenOption.APPEND),
              PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-r-----")))
          .close();
      // Not the channel: Logback stops its thread by an interrupt, which would close it.
      return new FileOutputStream(file.path().toFile(), true);
    } catch (IOException fault) {
      String why =
          FileFaults.explain(
              fault,
              "Set log_file to a path in a folder that exists, or to stderr",
              "Set log_file to a path that this user can write, or to stderr");
      throw new IOException("cannot open the log " + file + ": " + why, fault);
    }
  }

  void switchTo(OutputStream next) throws IOException {
    OutputStream previous = writer.switchTo(next);
    if (previous != STDOUT && previous != STDERR) {
      previous.close();
    }
  }

  void setMask(int mask) {
    boolean verbose = (mask & VERBOSE) != 0;
    context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(verbose ? Level.TRACE : Level.INFO);
    DETAIL_BITS.forEach(
        (part, bits) ->
            context
                .getLogger(PREFIX + part)
                .setLevel(!verbose && (mask & bits) != 0 ? Level.DEBUG : null));
  }

  /** Writes what is queued, for a bounded time. */
  @Override
  public void close() {
    queue.stop();
  }
}
