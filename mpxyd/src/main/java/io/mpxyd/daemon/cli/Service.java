package io.mpxyd.daemon.cli;

import ch.qos.logback.classic.LoggerContext;
import io.mpxyd.daemon.config.Addresses;
import io.mpxyd.daemon.config.ConfigSource;
import io.mpxyd.daemon.config.Configuration;
import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.config.LogTarget;
import io.mpxyd.daemon.engine.Daemon;
import io.mpxyd.daemon.metrics.MetricsServer;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The daemon's process, from taking the lock to removing it. */
final class Service {
  private static final Logger LOG = LoggerFactory.getLogger(Service.class);
  private static final Path SYSTEM_LOG = Path.of("/var/log/mpxyd.log");

  private static final int CHECK_MS = 200;

  /** Long enough for a script to make a folder again that it has just removed. */
  private static final int CHECKS_WHILE_UNREACHABLE = 15;

  private enum Event {
    STOP,
    RELOAD
  }

  private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();
  private final ConfigSource source;
  private final Configuration started;
  private Configuration current;
  private LogTarget logTarget;

  Service(ConfigSource source) throws IOException {
    Signals.handle("TERM", () -> events.add(Event.STOP));
    Signals.handle("INT", () -> events.add(Event.STOP));
    Signals.handle("HUP", this::requestReload);
    this.source = source;
    started = source.load();
    current = started;
    logTarget = logTarget(started, socket(started));
  }

  private static Path socket(Configuration configuration) {
    return configuration.settings().host().socket();
  }

  private static LogTarget logTarget(Configuration configuration, Path socket) {
    LogTarget named = configuration.log().orElse(LogTarget.Standard.STDERR);
    // A detached daemon's own streams lead nowhere.
    if (named instanceof LogTarget.File || !Background.isThisProcess()) {
      return named;
    }
    boolean system = Files.isWritable(SYSTEM_LOG) || Files.isWritable(SYSTEM_LOG.getParent());
    return new LogTarget.File(system ? SYSTEM_LOG : Path.of(socket + ".log"));
  }

  private void requestReload() {
    if (!events.contains(Event.RELOAD)) {
      events.add(Event.RELOAD);
    }
  }

  /** Serves until it is told to stop, and returns the exit status. */
  int run() throws IOException, InterruptedException {
    LoggerContext logback = (LoggerContext) LoggerFactory.getILoggerFactory();
    try (Presence presence = new Presence(source.folders(), started);
        Log log = new Log(logback, Log.open(logTarget), started.logMask())) {
      greet();
      try (Daemon daemon = Daemon.start(started.settings());
          MetricsServer metrics = startMetrics(daemon)) {
        presence.openAdminSocket(daemon);
        announce(daemon);
        if (!serve(daemon, presence, log)) {
          return 1;
        }
      } catch (IOException fault) {
        if (logTarget instanceof LogTarget.File) {
          LOG.error("cannot start: {}", fault.getMessage());
        }
        throw fault;
      }
      LOG.info("stopped");
      return 0;
    }
  }

  private void greet() {
    LOG.info("{} is starting as process {}", Main.nameAndVersion(), ProcessHandle.current().pid());
    started.warnings().forEach(LOG::warn);
    started.notes().forEach(LOG::info);
    if (logTarget instanceof LogTarget.File) {
      started.warnings().forEach(warning -> Terminal.tell("warning: " + warning));
    }
  }

  private @Nullable MetricsServer startMetrics(Daemon daemon) throws IOException {
    if (started.metricsListen().isEmpty()) {
      return null;
    }
    if (ModuleLayer.boot().findModule("jdk.httpserver").isEmpty()) {
      throw new IOException(
          "metrics_listen: this Java lacks the module jdk.httpserver. Use a whole runtime, or remove the key");
    }
    MetricsServer server = MetricsServer.start(started.metricsListen().get(), daemon::snapshot);
    LOG.info("serving metrics on http://{}/metrics", Addresses.text(server.address()));
    return server;
  }

  /** Programs that start a daemon wait for the first line with the word "ready". */
  private void announce(Daemon daemon) {
    daemon.listening().forEach(own -> LOG.info("listening for peers on {}", Addresses.text(own)));
    started.protection(started.settings()).forEach(LOG::info);
    LOG.info("ready for clients on {}", socket(started));
    LOG.info("settings: {}", String.join(", ", started.lines()));
    Systemd.tell("READY=1");
    if (Background.isThisProcess()) {
      if (!started.log().equals(Optional.of(logTarget))) {
        Terminal.tell("serving on " + socket(started) + "; the log is " + logTarget);
      }
      Background.release();
    }
  }

  /** Returns whether it was asked to stop, as opposed to having failed. */
  private boolean serve(Daemon daemon, Presence presence, Log log) throws InterruptedException {
    Event event = null;
    int failedChecks = 0;
    while (event != Event.STOP && daemon.isRunning() && failedChecks < CHECKS_WHILE_UNREACHABLE) {
      if (event == Event.RELOAD) {
        reload(daemon, log, presence.socket());
      }
      try {
        if (presence.restore(daemon)) {
          reopen(log, presence.socket());
        }
        failedChecks = 0;
      } catch (IOException fault) {
        if (++failedChecks == CHECKS_WHILE_UNREACHABLE) {
          LOG.error("the daemon can no longer be found, and so ends: {}", fault.getMessage());
        }
      }
      presence.keepAdminSocket(daemon);
      event = events.poll(CHECK_MS, TimeUnit.MILLISECONDS);
    }
    LOG.info("stopping");
    Systemd.tell("STOPPING=1");
    return event == Event.STOP;
  }

  private void reopen(Log log, Path socket) {
    try {
      LogTarget target = logTarget(current, socket);
      log.switchTo(Log.open(target));
      logTarget = target;
    } catch (IOException fault) {
      LOG.error("{}", fault.getMessage());
    }
  }

  private void reload(Daemon daemon, Log log, Path socket) {
    // First, so that a rotated log is let go of even if the file has a fault.
    reopen(log, socket);
    try {
      apply(source.load(), daemon, log, socket);
    } catch (IOException fault) {
      String.valueOf(fault.getMessage()).lines().forEach(LOG::error);
      LOG.error("reload failed: the old settings stay in force");
    }
  }

  private void apply(Configuration next, Daemon daemon, Log log, Path socket) throws IOException {
    FabricSettings running = started.settings().fabric();
    FabricSettings wanted = next.settings().fabric();
    if (wanted.keys().isEmpty() && !running.listen().isEmpty()) {
      throw new IOException(
          "fabric_key_file is needed while the daemon listens for peers. Restart it to stop that");
    }
    LogTarget target = logTarget(next, socket);
    if (!target.equals(logTarget)) {
      OutputStream out = Log.open(target);
      logTarget = target;
      log.switchTo(out);
    }
    current = next;
    log.setMask(next.logMask());
    daemon.setQuotas(next.settings().quotas());
    daemon.reconfigure(wanted, next.settings().verbs());
    next.warnings().forEach(LOG::warn);
    next.notes().stream().filter(note -> !started.notes().contains(note)).forEach(LOG::info);
    List<String> waiting = next.needRestart(started);
    if (!waiting.isEmpty()) {
      LOG.warn("only a restart can change {}", String.join(", ", waiting));
    }
    LOG.info(
        "reloaded: log_level 0x{}, cluster keys: {}",
        Integer.toHexString(next.logMask()),
        wanted.keys().size());
    next.protection(started.settings()).forEach(LOG::info);
  }
}
