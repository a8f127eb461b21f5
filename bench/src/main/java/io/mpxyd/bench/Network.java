package io.mpxyd.bench;

import io.mpxyd.bench.client.Client;
import io.mpxyd.bench.route.Mirror;
import io.mpxyd.bench.route.Proxy;
import io.mpxyd.bench.route.Traffic;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** A route that stands, and the contenders that cross it, each to a port of its own. */
final class Network implements AutoCloseable {
  private static final int PORTS_EACH = 3;
  private static final double FOR_EVER_SECONDS = 3600;

  private final Route route;
  private final Processes own = new Processes();
  private int nextPort = Mirror.FIRST_PORT;

  /** A contender's far end listens on one port, and its near end dials another address for it. */
  private record Door(int port, String dialledHost, int dialledPort) {
    String dialled() {
      return dialledHost + ":" + dialledPort;
    }
  }

  Network(Route route) throws IOException {
    this.route = route;
    start(own, 1, Mirror.class, route.leastRoundTripMs, route.mostRoundTripMs, route.loss)
        .await(Client.READY);
    if (route == Route.RIVAL) {
      plainTcp(own).tell("1 " + FOR_EVER_SECONDS);
    }
  }

  Contender carrying(Mpxyd mpxyd) throws IOException {
    Processes processes = new Processes();
    Door door = door();
    String peers = "fabric_peers " + Mirror.NETWORK + ":1-65535";
    String listen = "fabric_listen " + Mirror.HOST + ":";
    List<Mpxyd.Daemon> daemons =
        mpxyd.startDaemons(
            processes,
            core ->
                core == 0
                    ? List.of(peers, listen + (door.port() + 2))
                    : List.of(peers, listen + door.port(), "fabric_alias " + door.dialled()),
            0,
            1);
    Processes.Child traffic =
        mpxyd.client(
            processes,
            0,
            daemons.get(0),
            Traffic.class,
            route == Route.LONG ? "streams" : "writes",
            daemons.get(1).socket(),
            door.dialled());
    traffic.await(Client.READY);
    return new Crossing(mpxyd.name(), processes, traffic);
  }

  Contender carryingPlainTcp() throws IOException {
    Processes processes = new Processes();
    return new Crossing("plain TCP", processes, plainTcp(processes));
  }

  @Override
  public void close() {
    own.close();
  }

  private Processes.Child plainTcp(Processes processes) throws IOException {
    Door door = door();
    Processes.Child traffic =
        start(
            processes,
            0,
            Traffic.class,
            "tcp",
            door.port(),
            door.dialledHost(),
            door.dialledPort());
    traffic.await(Client.READY);
    return traffic;
  }

  private Door door() throws IOException {
    int port = nextPort;
    nextPort += PORTS_EACH;
    if (route != Route.PROXY) {
      return new Door(port, Mirror.IMAGE, port);
    }
    start(own, 1, Proxy.class, port + 1, port).await(Client.READY);
    return new Door(port, Mirror.HOST, port + 1);
  }

  private static Processes.Child start(Processes processes, int core, Class<?> main, Object... args)
      throws IOException {
    return processes.start(core, Map.of(), Processes.java("", List.of(), main.getName(), args));
  }

  private record Crossing(String name, Processes processes, Processes.Child traffic)
      implements Contender {
    @Override
    public Sample sample(Work work, double seconds) throws IOException {
      traffic.tell(work.connections() + " " + seconds);
      String[] answer = traffic.await(Client.DONE).split(" ", -1);
      double oneWayMicros = Long.parseLong(answer[2]) / 2e3;
      return new Sample(
          Long.parseLong(answer[0]),
          /* bytes= */ 1,
          Long.parseLong(answer[1]) / 1e9,
          /* cpuSeconds= */ 0,
          List.of(oneWayMicros, oneWayMicros));
    }

    @Override
    public void warmUp(Work work, double seconds) throws IOException {
      sample(work, seconds);
    }

    @Override
    public void close() {
      processes.close();
    }
  }
}
