package io.mpxyd.tools.doctor;

import io.mpxyd.channel.DaemonSocket;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.Snapshot;
import io.mpxyd.tools.console.Failure;
import io.mpxyd.tools.console.Units;
import io.mpxyd.tools.monitor.DaemonProcess;
import io.mpxyd.tools.monitor.Host;
import io.mpxyd.tools.monitor.Observer;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Runs the checks, each as far as the earlier ones allow. */
public final class Doctor {
  private final Findings findings = new Findings();
  private final HostChecks system = new HostChecks(findings);
  private final DeviceChecks devices = new DeviceChecks(findings);
  private final FileChecks file = new FileChecks(findings);
  private final PeerChecks peers = new PeerChecks(findings);
  private final Optional<Host> host;

  private Doctor(Optional<Host> host) {
    this.host = host;
  }

  /** Prints the findings. Returns whether nothing is wrong. */
  public static boolean examine(
      @Nullable Path socket, Optional<Path> configuration, Optional<Host> host) {
    Doctor doctor = new Doctor(host);
    doctor.run(socket, configuration);
    return doctor.findings.isHealthy();
  }

  private void run(@Nullable Path socket, Optional<Path> configuration) {
    if (!system.checkJava()) {
      return;
    }
    boolean socketNamed =
        socket != null || !System.getenv().getOrDefault("MPXYD_SOCKET", "").isEmpty();
    file.check(configuration, socketNamed);
    Optional<DaemonSocket> found = new SocketChecks(findings).connect(socket, file.socket());
    if (found.isEmpty() || !withDaemon(found.get())) {
      withoutDaemon();
    }
  }

  /** False if it does not answer. */
  private boolean withDaemon(DaemonSocket socket) {
    try (Observer observer = new Observer(socket)) {
      Snapshot snapshot;
      try {
        observer.greet("mpxy doctor");
        snapshot = observer.snapshot();
      } catch (Failure failure) {
        findings.fail("daemon", String.valueOf(failure.getMessage()));
        return false;
      }
      Row.Daemon daemon = snapshot.daemon();
      findings.ok("daemon", "answers, and has been up " + Units.time(daemon.uptimeNanos()));
      checkVersions(daemon);
      system.checkMemory();
      system.checkLimits(observer.process(), true);
      file.checkKey(daemon);
      system.checkLocalFabric(socket.path());
      file.checkTcp(daemon);
      devices.checkWithDaemon(observer.verbsAddress());
      new RunChecks(findings).check(socket.path());
      noteLatestError(snapshot);
      host.ifPresent(target -> peers.checkThrough(observer, target));
      return true;
    }
  }

  private void withoutDaemon() {
    findings.skip("versions", "needs the daemon");
    system.checkMemory();
    system.checkLimits(new DaemonProcess((int) ProcessHandle.current().pid()), false);
    file.checkKeyFile();
    findings.skip("fabric local", "needs the daemon");
    findings.skip("fabric tcp", "needs the daemon");
    devices.checkWithoutDaemon();
    host.ifPresent(peers::checkAlone);
  }

  private void checkVersions(Row.Daemon daemon) {
    String own = Doctor.class.getPackage().getImplementationVersion();
    String text =
        "mpxy %s and mpxyd %s both speak MIX %d".formatted(own, daemon.version(), Mix.VERSION);
    if (daemon.version().equals(own)) {
      findings.ok("versions", text);
    } else {
      findings.note(
          "versions",
          text + ". After an upgrade, the daemon stays the old one until it is restarted");
    }
  }

  /** This is how a host learns that others fail to reach it. */
  private void noteLatestError(Snapshot snapshot) {
    snapshot.all(Row.Fault.class).stream()
        .min(Comparator.comparingLong(Row.Fault::lastAgeNanos))
        .filter(error -> error.lastAgeNanos() < TimeUnit.MINUTES.toNanos(10))
        .ifPresent(
            error ->
                findings.note(
                    "last error",
                    "%s ago, %s: %s"
                        .formatted(
                            Units.time(error.lastAgeNanos()), error.subject(), error.text())));
  }
}
