package io.mpxyd.test.soak;

import static io.mpxyd.test.tools.Program.soon;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.stream.Collectors.joining;

import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.Relay;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The soak's processes. Daemons reach each other only through relays, one in front of each. */
final class Cluster implements AutoCloseable {
  static final int DAEMONS = 4;
  static final int CLIENTS = 16;
  static final int TIMEOUT_MS = 10_000;

  final List<Relay> relays = new ArrayList<>();
  final List<Host> hosts = new ArrayList<>();
  final Program[] clients = new Program[CLIENTS];

  private final Ledger ledger;
  private final int[] charactersRead = new int[CLIENTS];
  private final String[] obeyed = new String[CLIENTS];
  private final Path orders = Files.createTempFile("soak-", ".order");
  private int serial;

  Cluster(Ledger ledger) throws IOException {
    this.ledger = ledger;
  }

  static int daemonOf(int client) {
    return client % DAEMONS;
  }

  void start() throws IOException {
    while (relays.size() < DAEMONS) {
      relays.add(new Relay());
    }
    for (Relay relay : relays) {
      InetSocketAddress own = Host.freeAddress();
      relay.leadTo(own);
      hosts.add(
          Host.configured(
              "fabric_listen " + IpAddresses.format(own),
              "fabric_alias " + relay.address(),
              "fabric_peers " + relays.stream().map(Relay::address).collect(joining(",")),
              "fabric_timeout_ms " + TIMEOUT_MS));
      hosts.get(hosts.size() - 1).launch().ready();
    }
    publish(Order.LEAVE);
    for (int client = 0; client < CLIENTS; client++) {
      startClient(client);
    }
    order(Order.TALK);
  }

  /** Returns once every client has carried it out. */
  void order(Order order) throws IOException {
    String line = Tally.OBEYED + " " + publish(order);
    soon()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(500))
        .pollInSameThread()
        .alias("every client obeys " + order)
        .until(
            () -> {
              collect();
              return Arrays.stream(obeyed).allMatch(line::equals);
            });
  }

  /** Passes the clients' new lines to the ledger, and fails if a process has died by itself. */
  void collect() {
    for (int client = 0; client < CLIENTS; client++) {
      collect(client);
      requireAlive("client " + client, clients[client]);
    }
    hosts.forEach(host -> requireAlive("a daemon", host.process()));
  }

  void killClient(int client) throws IOException, InterruptedException {
    long start = System.nanoTime();
    kill(clients[client]);
    // Its daemon, and the messages in flight, may take a moment longer.
    Thread.sleep(500);
    ledger.excuseSince(start, (one, other) -> one == client);
    collect(client);
    clients[client].close();
    clients[client] = null;
    startClient(client);
  }

  void killDaemon(int daemon, long downMs) throws IOException, InterruptedException {
    Host host = hosts.get(daemon);
    long start = System.nanoTime();
    kill(host.process());
    ledger.excuseSince(start, (one, other) -> daemonOf(one) == daemon);
    host.assertNoInternalError();
    Thread.sleep(downMs);
    host.launch().ready();
  }

  @Override
  public void close() throws IOException {
    List<AutoCloseable> all = new ArrayList<>(Arrays.asList(clients));
    all.addAll(hosts);
    all.addAll(relays);
    for (AutoCloseable each : all) {
      try {
        if (each != null) {
          each.close();
        }
      } catch (Exception | AssertionError failure) {
        ledger.fail(failure.toString());
      }
    }
    Files.delete(orders);
  }

  private void collect(int client) {
    String output = clients[client].out();
    int end = output.lastIndexOf('\n') + 1;
    for (String line : output.substring(charactersRead[client], end).lines().toList()) {
      ledger.add(client, line);
      if (line.startsWith(Tally.OBEYED.name())) {
        obeyed[client] = line;
      }
    }
    charactersRead[client] = end;
  }

  private String publish(Order order) throws IOException {
    String line = order + " " + ++serial;
    Files.move(Files.writeString(Path.of(orders + ".new"), line), orders, ATOMIC_MOVE);
    return line;
  }

  private void startClient(int client) throws IOException {
    List<Object> arguments =
        new ArrayList<>(List.of(client, hosts.get(daemonOf(client)).socket, orders));
    relays.forEach(relay -> arguments.add(relay.address()));
    charactersRead[client] = 0;
    clients[client] = Program.smallJava(List.of(), Client.class, arguments.toArray());
  }

  private static void kill(Program program) throws IOException, InterruptedException {
    program.signal("KILL");
    soon().until(() -> !program.isAlive());
  }

  private static void requireAlive(String name, Program program) {
    if (!program.isAlive()) {
      throw new AssertionError(name + " has died: " + program.err());
    }
  }
}
