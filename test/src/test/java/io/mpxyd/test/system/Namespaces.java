package io.mpxyd.test.system;

import static io.mpxyd.test.tools.Program.soon;

import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Networks from 1 on, each with 192.0.2.N on "wire". Two share a veth pair, and more a bridge. */
public final class Namespaces implements AutoCloseable {
  /** Both daemons have the same configuration, as a cluster's hosts would. */
  public static final String LISTEN = "fabric_listen 192.0.2.0/24";

  private final String prefix = "mpxyd-" + ProcessHandle.current().pid() + "-";
  private final List<String> created = new ArrayList<>();

  public Namespaces create(String... programs) throws IOException, InterruptedException {
    return create(2, programs);
  }

  /** Skips the test without root, ip or one of those further programs. */
  public Namespaces create(int count, String... programs) throws IOException, InterruptedException {
    String check = "for p; do command -v $p || exit; done; unshare --net --mount true && echo fit";
    List<String> needed = new ArrayList<>(List.of("ip"));
    needed.addAll(List.of(programs));
    try (Program probe =
        Program.start("sh", "-c", "set " + String.join(" ", needed) + "; " + check)) {
      soon().until(() -> !probe.isAlive());
      SystemTestBase.need(probe.out().contains("fit"), "root, and the programs " + needed);
    }
    for (int network = count == 2 ? 1 : 0; network <= count; network++) {
      ip("netns add " + prefix + network);
      created.add(prefix + network);
    }
    if (count == 2) {
      ip("link add wire netns %s1 type veth peer name wire netns %1$s2".formatted(prefix));
    } else {
      bridge(count);
    }
    for (int network = 1; network <= count; network++) {
      run(network, "ip address add 192.0.2." + network + "/24 dev wire");
      run(network, "ip link set wire up");
    }
    return this;
  }

  /** What to put in front of a command. */
  public List<String> inside(int network) {
    return List.of("ip", "netns", "exec", prefix + network);
  }

  /** The command is split at its spaces. */
  public void run(int network, String command) throws IOException, InterruptedException {
    ip("netns exec " + prefix + network + " " + command);
  }

  @Override
  public void close() throws IOException {
    try {
      for (String name : created) {
        ip("netns delete " + name);
      }
    } catch (InterruptedException interrupt) {
      throw new AssertionError(interrupt);
    }
  }

  private void bridge(int count) throws IOException, InterruptedException {
    run(0, "ip link add name hub up type bridge");
    for (int network = 1; network <= count; network++) {
      String port = "ip link add port%d up master hub type veth peer name wire netns %s%1$d";
      run(0, port.formatted(network, prefix));
    }
  }

  private static void ip(String arguments) throws IOException, InterruptedException {
    try (Program ip = Program.start((Object[]) ("ip " + arguments).split(" "))) {
      ip.exits(0);
    }
  }
}
