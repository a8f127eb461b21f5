package io.mpxyd.tools;

import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.engine.ibverbs.Devices;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Failure;
import io.mpxyd.tools.monitor.Observer;
import io.mpxyd.tools.process.Cluster;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** What the demo's two daemons talk over. */
enum DemoFabric {
  TCP,
  VERBS;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** The lines for the configuration of each daemon. */
  List<List<String>> settings() {
    if (this == TCP) {
      return List.of(List.of("verbs_device none"), List.of("verbs_device none"));
    }
    List<String> ports = workingPorts();
    List<String> chosen = List.of(ports.get(0), ports.get(Math.min(1, ports.size() - 1)));
    Console.result("RDMA ports        %s and %s".formatted(chosen.get(0), chosen.get(1)));
    // A slow machine must not be taken for a network that loses probes.
    return chosen.stream()
        .map(port -> List.of("verbs_device " + port, "fabric_timeout_ms 60000"))
        .toList();
  }

  /** Fails if the daemons do not reach each other by it, or have ever failed to. */
  void requireBetween(Cluster.Node from, Cluster.Node to) {
    if (this == TCP) {
      return;
    }
    Duration patience = Duration.ofMinutes(1); // The devices may be emulated.
    try (Observer near = Observer.open(from.socket(), "mpxy demo", patience);
        Observer far = Observer.open(to.socket(), "mpxy demo", patience)) {
      Observer.Pong pong = near.ping(far.daemonAddress());
      Optional<String> fallback =
          near.snapshot().rows().stream()
              .flatMap(row -> row instanceof Row.Fault fault ? Stream.of(fault) : Stream.empty())
              .filter(fault -> fault.counter().equals(Counter.VERBS_FALLBACKS.name()))
              .map(Row.Fault::text)
              .findFirst();
      if (fallback.isPresent() || !pong.fabric().equals("verbs")) {
        throw new Failure(
            "the daemons do not reach each other by verbs: " + fallback.orElse(pong.text()));
      }
    }
  }

  private static List<String> workingPorts() {
    String remedy = ". Leave out --fabric verbs to use tcp";
    try {
      List<Devices.Found> all = new Devices(List.of()).list();
      List<String> working =
          all.stream().filter(port -> port.problem().isEmpty()).map(Devices.Found::name).toList();
      if (working.isEmpty()) {
        throw new Failure(
            (all.isEmpty() ? "there is no RDMA device" : "no RDMA port works: " + all) + remedy);
      }
      return working;
    } catch (DeviceException noLibrary) {
      throw new Failure(noLibrary.getMessage() + remedy);
    }
  }
}
