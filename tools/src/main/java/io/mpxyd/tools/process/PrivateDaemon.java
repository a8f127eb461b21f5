package io.mpxyd.tools.process;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.mpxyd.channel.Libc;
import io.mpxyd.channel.NativeCalls;
import io.mpxyd.embedded.EmbeddedDaemon;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Failure;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import org.slf4j.LoggerFactory;

/**
 * The daemon of 'mpxy run --private'. It prints its socket and closes stdout. Its stdin is the
 * command's /proc/PID/stat, which unlike a number can never come to mean another process.
 */
public final class PrivateDaemon {
  private static final int LOOK_EVERY_MS = 100;
  private static final int THREADS_AFTER_STATE = 17;

  private PrivateDaemon() {}

  public static void main(String[] args) throws InterruptedException {
    PrintStream shell = System.out;
    System.setOut(System.err); // Where Logback writes.
    boolean debug = !System.getenv().getOrDefault("MPXYD_DEBUG", "").isEmpty();
    Logger log = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    log.setLevel(debug ? Level.WARN : Level.ERROR);
    try (EmbeddedDaemon daemon = start()) {
      shell.println(daemon.socket());
      shell.close();
      FileChannel command = new FileInputStream(FileDescriptor.in).getChannel();
      while (isRunning(command)) {
        Thread.sleep(LOOK_EVERY_MS);
      }
    } catch (Failure | UncheckedIOException failure) {
      Console.progress("mpxy run: " + failure.getMessage());
    }
  }

  private static EmbeddedDaemon start() {
    NativeCalls.problem()
        .ifPresent(
            problem -> {
              throw new Failure(problem);
            });
    // A signal to the command's whole group must leave us to serve its handler, and to tidy up.
    Libc.C.setsid();
    System.setProperty("java.io.tmpdir", System.getenv().getOrDefault("TMPDIR", "/tmp"));
    return EmbeddedDaemon.start();
  }

  /** A zombie has ended, unless it is only the first of several threads. */
  private static boolean isRunning(FileChannel stat) {
    ByteBuffer bytes = ByteBuffer.allocate(4096);
    try {
      stat.read(bytes, 0);
    } catch (IOException reaped) {
      return false;
    }
    String line = StandardCharsets.ISO_8859_1.decode(bytes.flip()).toString();
    String[] fields = line.substring(line.lastIndexOf(") ") + 2).split(" ", -1);
    return !fields[0].equals("Z") || Integer.parseInt(fields[THREADS_AFTER_STATE]) > 1;
  }
}
