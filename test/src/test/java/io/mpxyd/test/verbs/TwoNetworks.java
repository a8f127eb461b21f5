package io.mpxyd.test.verbs;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.PortNumbers;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.Namespaces;
import io.mpxyd.test.tools.Program;
import io.mpxyd.tools.monitor.Observer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Hosts 1 and 2, each with a network and a daemon that any user may use. */
final class TwoNetworks implements AutoCloseable {
  final Namespaces networks = new Namespaces();
  private final List<Host> daemons = new ArrayList<>();

  void start() throws Exception {
    start(2, "", false);
  }

  /** Without the optimising compiler, the cipher is too slow for gigabytes. */
  void start(int count, String setting, boolean optimised) throws Exception {
    networks.create(count, "nft");
    for (int host = 1; host <= count; host++) {
      networks.run(host, "ip link set lo up");
      daemons.add(Host.configured(Namespaces.LISTEN, "socket_mode 0666", setting));
      Files.setPosixFilePermissions(
          daemon(host).socket.getParent(), PosixFilePermissions.fromString("rwx--x--x"));
      if (optimised) {
        daemon(host).launchAsShipped(networks.inside(host));
      } else {
        daemon(host).launch(networks.inside(host));
      }
    }
    daemons.forEach(Host::ready);
  }

  static String address(int host) {
    return "192.0.2." + host;
  }

  Host daemon(int host) {
    return daemons.get(host - 1);
  }

  /** The command is split at its spaces. */
  Program run(OrdinaryUser user, int host, String command) throws IOException {
    String words = "run --socket " + daemon(host).socket + " " + command;
    return user.mpxy(networks.inside(host), (Object[]) words.strip().split(" +"));
  }

  /** By TCP or through the daemon. */
  boolean listens(int host, int port) throws IOException {
    Path sockets = Path.of("/proc/" + daemon(host).process().pid() + "/net");
    Pattern listening = Pattern.compile(":%04X 0+:0+ 0A".formatted(port));
    return listening.matcher(Files.readString(sockets.resolve("tcp"))).find()
        || listening.matcher(Files.readString(sockets.resolve("tcp6"))).find()
        || rows(host, Row.Listener.class).stream()
            .anyMatch(row -> PortNumbers.within(row.port()) == port && row.backlog() > 0);
  }

  long count(int host, Counter counter) {
    return rows(host, Row.Count.class).stream()
        .filter(row -> row.name().equals(counter.name()))
        .findFirst()
        .orElseThrow()
        .value();
  }

  <R extends Row> List<R> rows(int host, Class<R> kind) {
    try (Observer observer = Observer.open(daemon(host).socket, "test", Program.DEADLINE)) {
      return observer.snapshot().all(kind);
    }
  }

  @Override
  public void close() throws IOException {
    if (daemons.isEmpty()) {
      networks.close();
      return;
    }
    try {
      daemons.remove(0).close();
    } finally {
      close();
    }
  }
}
