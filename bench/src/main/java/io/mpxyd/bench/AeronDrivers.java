package io.mpxyd.bench;

import io.mpxyd.bench.client.Client;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Starts Aeron's media drivers and two clients, on two cores, tuned for such a machine. */
final class AeronDrivers {
  private static final List<String> OPTIONS =
      List.of(
          "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
          "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
          "-Dagrona.disable.bounds.checks=true",
          "-Daeron.threading.mode=SHARED",
          "-Daeron.shared.idle.strategy=yield",
          "-Daeron.mtu.length=65504",
          "-Daeron.term.buffer.sparse.file=false",
          "-Daeron.pre.touch.mapped.memory=true",
          "-Daeron.socket.so_sndbuf=4m",
          "-Daeron.socket.so_rcvbuf=4m",
          "-Daeron.rcv.initial.window.length=2m",
          // It never sleeps, and so is paused while others are measured.
          "-Daeron.driver.timeout=600000",
          "-Daeron.client.liveness.timeout=600s",
          "-Daeron.image.liveness.timeout=600s",
          "-Daeron.publication.connection.timeout=600s",
          "-Daeron.publication.unblock.timeout=900s");

  private AeronDrivers() {}

  /** For latency the clients spin, and the driver, which then has little to do, backs off. */
  static Contender overIpc(int largestBytes, boolean spinning) throws IOException {
    Processes processes = new Processes();
    String jar = System.getProperty("aeron.jar") + ":";
    List<String> options = new ArrayList<>(OPTIONS);
    options.add("-Daeron.dir=" + processes.folder.resolve("driver"));
    options.add("-Daeron.ipc.term.buffer.length=16m");
    options.add("-Daeron.shared.idle.strategy=" + (spinning ? "backoff" : "yield"));
    processes.start(1, Map.of(), Processes.java(jar, options, "io.aeron.driver.MediaDriver"));
    List<Processes.Child> clients = new ArrayList<>();
    for (int core = 0; core < 2; core++) {
      Object[] args = {"aeron", largestBytes, spinning ? "spinning-ipc" : "ipc", core};
      clients.add(
          processes.start(
              core, Map.of(), Processes.java(jar, options, Client.class.getName(), args)));
    }
    return new JavaContender("Aeron IPC", processes, clients.subList(0, 1), clients.get(1));
  }

  /** Each client shares a core with its driver. */
  static Contender overUdp(int largestBytes) throws IOException {
    Processes processes = new Processes();
    String jar = System.getProperty("aeron.jar") + ":";
    List<Processes.Child> clients = new ArrayList<>();
    for (int core = 0; core < 2; core++) {
      List<String> options = new ArrayList<>(OPTIONS);
      options.add("-Daeron.dir=" + processes.folder.resolve("driver" + core));
      options.add("-Daeron.term.buffer.length=" + (largestBytes == 64 << 10 ? "1m" : "8m"));
      processes.start(core, Map.of(), Processes.java(jar, options, "io.aeron.driver.MediaDriver"));
      Object[] args = {"aeron", largestBytes, "udp", core};
      clients.add(
          processes.start(
              core, Map.of(), Processes.java(jar, options, Client.class.getName(), args)));
    }
    return new JavaContender("Aeron UDP", processes, clients.subList(0, 1), clients.get(1));
  }
}
