package io.mpxyd.test.verbs;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A cluster of node1, node2 and so on, which share only files. Each has a daemon at the default
 * path, and a user's "ssh" reaches the others.
 */
final class Nodes implements AutoCloseable {
  static final Path RESOURCES = Program.ROOT.resolve("test/src/test/resources/mpi");
  static final Duration LONGEST_JOB = Duration.ofMinutes(8);

  final TwoNetworks hosts = new TwoNetworks();
  final OrdinaryUser user;
  private final List<Program> nodes = new ArrayList<>();

  Nodes(Path folder) throws Exception {
    user = new OrdinaryUser(folder);
  }

  Nodes start(int count, String setting) throws Exception {
    hosts.start(count, setting, true);
    Files.copy(RESOURCES.resolve("ssh"), user.home.resolve("ssh"));
    for (int host = 1; host <= count; host++) {
      List<Object> command = new ArrayList<>(hosts.networks.inside(host));
      command.addAll(List.of("unshare", "--mount", "--uts", "--ipc", RESOURCES.resolve("node")));
      command.addAll(List.of(host, hosts.daemon(host).socket, OrdinaryUser.UID, user.home));
      nodes.add(Program.start(command.toArray()));
    }
    nodes.forEach(node -> node.awaitErr("is up"));
    return this;
  }

  /** Runs a shell's command as the user, with the capabilities that "ssh" needs. */
  Program run(int host, String command) throws IOException {
    String login =
        """
        exec nsenter --target $0 --net --mount --uts --ipc setpriv --reuid=$1 --regid=$1 \
          --clear-groups --inh-caps=+sys_admin,+sys_chroot --ambient-caps=+sys_admin,+sys_chroot \
          env --ignore-environment --chdir="$2" HOME="$2" TMPDIR="$2" SHELL=/bin/sh \
          PATH="$2:$3/bin:$PATH" sh -c "$4" </dev/null
        """;
    long node = nodes.get(host - 1).pid();
    return Program.start(
        "sh", "-c", login, node, OrdinaryUser.UID, user.home, user.installation, command);
  }

  /** Waits for a job's success, and returns its output. */
  static String finish(Program job) throws InterruptedException {
    assertThat(job.awaitExit(LONGEST_JOB)).as("ended, after: %s", job.out() + job.err()).isTrue();
    return job.exits(0).out();
  }

  /** What all programs have sent to other hosts, or read from them. */
  long bytesBetweenHosts() {
    long bytes = 0;
    for (int host = 1; host <= nodes.size(); host++) {
      for (Row.PeerTotal peer : hosts.rows(host, Row.PeerTotal.class)) {
        bytes += peer.peer().startsWith("192.") ? peer.moved().askedBytes() : 0;
      }
    }
    return bytes;
  }

  long count(Counter counter) {
    long sum = 0;
    for (int host = 1; host <= nodes.size(); host++) {
      sum += hosts.count(host, counter);
    }
    return sum;
  }

  void awaitEmptyDaemons() {
    for (int each = 1; each <= nodes.size(); each++) {
      int host = each;
      soon()
          .untilAsserted(
              () -> {
                assertThat(hosts.rows(host, Row.Client.class)).isEmpty();
                assertThat(hosts.rows(host, Row.Endpoint.class)).isEmpty();
                assertThat(hosts.rows(host, Row.Listener.class)).isEmpty();
                assertThat(hosts.rows(host, Row.Budget.class))
                    .filteredOn(row -> row.resource().matches("requests|mappings|address_bytes"))
                    .hasSize(3)
                    .allMatch(row -> row.used() == 0);
              });
    }
  }

  /** Ends all that runs on a host. A launcher's helpers there are nobody's children. */
  void endProcessesOn(int host) throws IOException {
    long node = nodes.get(host - 1).pid();
    Path own = Files.readSymbolicLink(Path.of("/proc/" + node + "/ns/uts"));
    ProcessHandle.allProcesses()
        .filter(process -> process.pid() != node && isIn(own, process))
        .forEach(ProcessHandle::destroyForcibly);
  }

  private static boolean isIn(Path namespace, ProcessHandle process) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/" + process.pid() + "/ns/uts"))
          .equals(namespace);
    } catch (IOException ended) {
      return false;
    }
  }

  @Override
  public void close() throws IOException {
    try (hosts) {
      for (int host = 1; host <= nodes.size(); host++) {
        // Only one that came up has a namespace of its own.
        if (nodes.get(host - 1).isAlive() && nodes.get(host - 1).err().contains("is up")) {
          endProcessesOn(host);
        }
        nodes.get(host - 1).close();
      }
    }
  }
}
