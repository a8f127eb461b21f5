package io.mpxyd.bench;

import io.mpxyd.bench.client.Client;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;

/** Starts our daemons from their launcher, and their clients. */
final class Mpxyd {
  private final Build build;
  private final boolean plainReceives;
  private final boolean encrypts;

  /** A daemon that is ready for clients. */
  record Daemon(Process process, Path socket) {}

  /** With encryption off, like the peers of most rows. */
  Mpxyd(Build build, boolean plainReceives) {
    this(build, plainReceives, false);
  }

  private Mpxyd(Build build, boolean plainReceives, boolean encrypts) {
    this.build = build;
    this.plainReceives = plainReceives;
    this.encrypts = encrypts;
  }

  Mpxyd withDefaults() {
    return new Mpxyd(build, plainReceives, true);
  }

  String name() {
    return build.name() + (encrypts ? "" : " in clear");
  }

  String mpxy() {
    return build.program("mpxy");
  }

  Contender overTcp(int largestBytes, int senders) throws IOException {
    return overTcp("connect", largestBytes, senders, Duration.ZERO);
  }

  /** Each daemon shares a core with its clients. A sender's role is connect, mixed or writes. */
  JavaContender overTcp(String role, int largestBytes, int senders, Duration idleFirst)
      throws IOException {
    Processes processes = new Processes();
    List<Daemon> daemons = startDaemons(processes, 0, 1);
    LockSupport.parkNanos(idleFirst.toNanos());
    String name = senders == 1 ? name() : senders + " clients of " + name();
    return clients(name, processes, daemons, role, largestBytes, senders);
  }

  /** Four pairs on one daemon, which may use both cores and has that mover_threads. */
  Contender onBothCores(String movers, int largestBytes) throws IOException {
    Processes processes = new Processes();
    List<String> settings = List.of("fabric_listen 127.0.0.1:0", "mover_threads " + movers);
    Daemon daemon = startDaemons(processes, core -> settings, Processes.BOTH_CORES).get(0);
    return clients(
        "mover_threads " + movers, processes, List.of(daemon, daemon), "connect", largestBytes, 4);
  }

  private JavaContender clients(
      String name,
      Processes processes,
      List<Daemon> daemons,
      String role,
      int largestBytes,
      int senders)
      throws IOException {
    Processes.Child far =
        client(processes, 1, daemons.get(1), Client.class, "accept", largestBytes, senders);
    String address = far.await(Client.ADDRESS);
    List<Processes.Child> near = new ArrayList<>();
    for (int i = 0; i < senders; i++) {
      near.add(client(processes, 0, daemons.get(0), Client.class, role, largestBytes, address));
    }
    return new JavaContender(name, processes, near, far);
  }

  /** The daemon has one core, and the two clients share the other. */
  Contender onOneDaemon(int largestBytes) throws IOException {
    Processes processes = new Processes();
    Daemon daemon = startDaemons(processes, 0).get(0);
    Processes.Child far = client(processes, 1, daemon, Client.class, "accept", largestBytes, 1);
    String address = far.await(Client.ADDRESS);
    Processes.Child near =
        client(processes, 1, daemon, Client.class, "connect", largestBytes, address);
    return new JavaContender(name(), processes, List.of(near), far);
  }

  List<Daemon> startDaemons(Processes processes, int... cores) throws IOException {
    return startDaemons(processes, core -> List.of("fabric_listen 127.0.0.1:0"), cores);
  }

  /** Each daemon's network settings follow from its core. */
  List<Daemon> startDaemons(Processes processes, IntFunction<List<String>> network, int... cores)
      throws IOException {
    Path key = processes.folder.resolve("cluster.key");
    List<String> keygen = List.of(build.program("mpxy"), "keygen", key.toString());
    processes.start(0, Map.of(), keygen).process().onExit().join();
    List<Daemon> daemons = new ArrayList<>();
    List<Processes.Child> starting = new ArrayList<>();
    for (int core : cores) {
      Path socket = processes.folder.resolve(core + ".sock");
      Path file = processes.folder.resolve(core + ".conf");
      List<String> lines = new ArrayList<>(network.apply(core));
      lines.addAll(List.of("socket_path " + socket, "log_file stdout", "fabric_key_file " + key));
      lines.add("fabric_timeout_ms 120000"); // It is stopped while the others start.
      if (!encrypts) {
        lines.add("fabric_encryption off");
      }
      Files.write(file, lines);
      List<String> command = List.of(build.program("mpxyd"), "-P", "-O", file.toString());
      Processes.Child child = processes.start(core, Map.of(), command);
      starting.add(child);
      daemons.add(new Daemon(child.process(), socket));
    }
    for (Processes.Child child : starting) {
      child.await("ready for clients");
    }
    return daemons;
  }

  Processes.Child client(
      Processes processes, int core, Daemon daemon, Class<?> main, Object... args)
      throws IOException {
    List<String> options = List.of("-D" + Client.PLAIN_RECEIVES + "=" + plainReceives);
    return processes.start(
        core,
        Map.of("MPXYD_SOCKET", daemon.socket().toString()),
        Processes.java(build.clientClassPath(), options, main.getName(), args));
  }
}
