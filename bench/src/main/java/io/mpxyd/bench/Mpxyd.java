package io.mpxyd.bench;

import io.mpxyd.bench.client.Client;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Starts our daemons from their launcher, with default settings, and their clients. */
final class Mpxyd {
  static final String NAME = "mpxyd";

  private static final Path BIN = Path.of(System.getProperty("project.root"), "bin");

  /** A daemon that is ready for clients. */
  record Daemon(Process process, Path socket) {}

  private Mpxyd() {}

  /** Each daemon shares a core with its clients. */
  static Contender overTcp(int largestBytes, int senders) throws IOException {
    Processes processes = new Processes();
    List<Daemon> daemons = startDaemons(processes, 0, 1);
    Processes.Child far =
        client(processes, 1, daemons.get(1), Client.class, "accept", largestBytes, senders);
    String address = far.await(Client.ADDRESS);
    List<Processes.Child> near = new ArrayList<>();
    for (int i = 0; i < senders; i++) {
      near.add(
          client(processes, 0, daemons.get(0), Client.class, "connect", largestBytes, address));
    }
    return new JavaContender(senders == 1 ? NAME : senders + " clients", processes, near, far);
  }

  /** The daemon has one core, and the two clients share the other. */
  static Contender onOneDaemon(int largestBytes) throws IOException {
    Processes processes = new Processes();
    Daemon daemon = startDaemons(processes, 0).get(0);
    Processes.Child far = client(processes, 1, daemon, Client.class, "accept", largestBytes, 1);
    String address = far.await(Client.ADDRESS);
    Processes.Child near =
        client(processes, 1, daemon, Client.class, "connect", largestBytes, address);
    return new JavaContender(NAME, processes, List.of(near), far);
  }

  static List<Daemon> startDaemons(Processes processes, int... cores) throws IOException {
    Path key = processes.folder.resolve("cluster.key");
    List<String> keygen = List.of(BIN.resolve("mpxy").toString(), "keygen", key.toString());
    processes.start(0, Map.of(), keygen).process().onExit().join();
    List<Daemon> daemons = new ArrayList<>();
    List<Processes.Child> starting = new ArrayList<>();
    for (int core : cores) {
      Path socket = processes.folder.resolve(core + ".sock");
      Path file = processes.folder.resolve(core + ".conf");
      Files.write(
          file,
          List.of(
              "socket_path " + socket,
              "log_file stdout",
              "fabric_listen 127.0.0.1:0",
              "fabric_key_file " + key));
      List<String> command = List.of(BIN.resolve("mpxyd").toString(), "-P", "-O", file.toString());
      Processes.Child child = processes.start(core, Map.of(), command);
      starting.add(child);
      daemons.add(new Daemon(child.process(), socket));
    }
    for (Processes.Child child : starting) {
      child.await("ready for clients");
    }
    return daemons;
  }

  static Processes.Child client(
      Processes processes, int core, Daemon daemon, Class<?> main, Object... args)
      throws IOException {
    return processes.start(
        core,
        Map.of("MPXYD_SOCKET", daemon.socket().toString()),
        Processes.java("", List.of(), main.getName(), args));
  }
}
