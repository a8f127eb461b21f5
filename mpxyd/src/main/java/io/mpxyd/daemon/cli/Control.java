package io.mpxyd.daemon.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.mpxyd.daemon.cli.LockProbe.Holder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** Finds a running daemon by its lock, to report on it or to signal it. */
final class Control {
  // The LSB's codes for an init script's status.
  static final int RUNNING = 0;
  static final int DEAD = 1;
  static final int STOPPED = 3;
  static final int UNKNOWN = 4;

  private static final Duration STOP_TIME = Duration.ofSeconds(30);
  private static final int POLL_MS = 10;
  private static final int SIGHUP = 1;
  private static final int SIGTERM = 15;

  private final Path lock;

  Control(Path lock) {
    this.lock = lock;
  }

  int status() throws IOException {
    if (Files.notExists(lock)) {
      Terminal.result("mpxyd is not running");
      return STOPPED;
    }
    try (LockProbe probe = new LockProbe(lock)) {
      Optional<Holder> daemon = probe.holder().filter(Holder::isDaemon);
      Terminal.result(
          daemon
              .map(holder -> "mpxyd is running as " + holder)
              .orElse("mpxyd is not running, but " + lock + " remains"));
      return daemon.isPresent() ? RUNNING : DEAD;
    }
  }

  void reload() throws IOException {
    try (LockProbe probe = probe()) {
      signal(probe, SIGHUP);
    }
  }

  /** Returns once the daemon has ended. */
  void stop() throws IOException, InterruptedException {
    try (LockProbe probe = probe()) {
      Holder daemon = signal(probe, SIGTERM);
      long deadline = System.nanoTime() + STOP_TIME.toNanos();
      while (probe.holder().equals(Optional.of(daemon))) {
        if (System.nanoTime() - deadline > 0) {
          throw new IOException(
              "%s has not ended %s s after SIGTERM. See its log; kill -9 %s ends it at once"
                  .formatted(daemon, STOP_TIME.toSeconds(), daemon.pid()));
        }
        Thread.sleep(POLL_MS);
      }
    }
  }

  private LockProbe probe() throws IOException {
    if (Files.notExists(lock)) {
      throw new IOException(
          "not running: there is no lock file %s. If it runs with another file, name that with -O"
              .formatted(lock));
    }
    return new LockProbe(lock);
  }

  private Holder signal(LockProbe probe, int signal) throws IOException {
    Holder daemon =
        probe
            .holder()
            .filter(Holder::isDaemon)
            .orElseThrow(
                () ->
                    new IOException(
                        "not running: no mpxyd holds " + lock + ", so nothing was signalled"));
    if (daemon.pid() <= 0 || !writtenPid().equals(String.valueOf(daemon.pid()))) {
      throw new IOException(
          ("%s holds %s, but the file names another, so nothing was signalled."
                  + " If the daemon runs in a container, signal it there")
              .formatted(daemon, lock));
    }
    if (Libc.C.kill(daemon.pid(), signal) < 0) {
      String reason = Libc.lastError(LockProbe.BECOME_OWNER);
      throw new IOException("cannot signal %s: %s".formatted(daemon, reason));
    }
    return daemon;
  }

  private String writtenPid() throws IOException {
    try (InputStream in = Files.newInputStream(lock)) {
      return new String(in.readNBytes(32), US_ASCII).strip();
    }
  }
}
