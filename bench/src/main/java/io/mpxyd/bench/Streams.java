package io.mpxyd.bench;

import io.mpxyd.bench.client.Client;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** Starts the two ends of something that is written for sockets, a core each. */
final class Streams {
  private static final String LOOPBACK = "127.0.0.1";

  /** A socket's host names only the default port, so two builds need different addresses. */
  private static final AtomicInteger NETWORKS = new AtomicInteger();

  private Streams() {}

  /** The front is channel, socket or grpc. Each daemon shares a core with a client. */
  static Contender on(Mpxyd build, int daemonCount, String front, int bytes) throws IOException {
    Processes processes = new Processes();
    String network = "127.0." + NETWORKS.incrementAndGet() + ".";
    List<Mpxyd.Daemon> daemons =
        build.startDaemons(
            processes,
            core -> List.of("fabric_listen " + network + (core + 1)),
            daemonCount == 1 ? new int[] {0} : new int[] {0, 1});
    List<Map<String, String>> sides =
        List.of(daemons.get(0), daemons.get(daemonCount - 1)).stream()
            .map(daemon -> Map.of("MPXYD_SOCKET", daemon.socket().toString()))
            .toList();
    return start(
        build.name(), processes, sides, front, bytes, daemonCount == 1 ? LOOPBACK : network + 2);
  }

  /** The front is tcp or epoll. */
  static Contender overLoopback(String name, String front, int bytes) throws IOException {
    return start(name, new Processes(), List.of(Map.of(), Map.of()), front, bytes, LOOPBACK);
  }

  private static Contender start(
      String name,
      Processes processes,
      List<Map<String, String>> sides,
      String front,
      int bytes,
      String host)
      throws IOException {
    Path list = Path.of(System.getProperty("project.root"), "bench/target/grpc-path");
    String jars = Files.readString(list).strip() + ":";
    String main = Client.class.getName();
    Processes.Child far =
        processes.start(
            1, sides.get(1), Processes.java(jars, List.of(), main, front, bytes, host, 0));
    String port = far.await(Client.ADDRESS);
    Processes.Child near =
        processes.start(
            0, sides.get(0), Processes.java(jars, List.of(), main, front, bytes, host, port));
    return new JavaContender(name, processes, List.of(near), far);
  }
}
