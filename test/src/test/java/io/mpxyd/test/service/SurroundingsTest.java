package io.mpxyd.test.service;

import static io.mpxyd.test.service.Host.read;
import static io.mpxyd.test.service.Host.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.SocketPaths;
import io.mpxyd.provider.Adapter;
import io.mpxyd.test.service.Host.Outcome;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the places where services really run do to a daemon. */
@Tag("slow")
class SurroundingsTest extends ServiceTestBase {
  /** A user's session, on a host with a /run and a /tmp of its own. */
  private static final String SESSION =
      """
      set -eu
      mount -t tmpfs -o mode=755 run /run && mkdir /run/opt && mount --bind "$0" /run/opt
      cd / && mount -t tmpfs tmp /tmp
      export XDG_RUNTIME_DIR=/run/user/54321 PATH=/run/opt/bin:$PATH
      user() { setpriv --reuid=54321 --regid=54321 --clear-groups "$@"; }
      login() { install -d -m 700 -o 54321 $XDG_RUNTIME_DIR; }
      """;

  @Test
  void aDaemonOutlivesALogoutAndIsFoundAfterTheNextLogin() throws Exception {
    require(SocketPaths.ownUid() == 0, "root");
    Installation.openToAll(scratch);
    String script =
        """
        login
        user mpxyd
        rm -r $XDG_RUNTIME_DIR
        timeout 20 sh -c 'until [ -e /tmp/mpxyd-54321/*.log ]; do sleep 0.05; done'
        user mpxyd --status
        login
        user mpxy stat >/dev/null
        if user mpxyd; then exit 1; fi
        user mpxyd -k
        ls -A /tmp/mpxyd-54321
        """;
    List<String> command =
        List.of(
            "unshare",
            "--mount",
            "--pid",
            "--fork",
            "--kill-child",
            "--mount-proc",
            "sh",
            "-c",
            SESSION + script,
            installation.toString());
    Outcome outcome = host.run(command, Map.of());
    assertThat(outcome.status()).as("%s", outcome).isZero();
    assertThat(outcome.out()).matches("mpxyd is running as process \\d+\nmpxyd-68.sock.log\n");
    assertThat(outcome.err()).contains("another mpxyd is running");
  }

  @Test
  void aSocketAndLockThatWereRemovedComeBackAndClientsStay() throws Exception {
    Process daemon = host.serve();
    try (Adapter before = host.attach()) {
      Files.delete(host.lock);
      Files.delete(host.socket);
      soon().until(() -> read(host.log).contains("the socket " + host.socket + " was removed"));
      try (Adapter after = host.attach()) {
        new Conversation(before, after).exchange(1);
      }
    }
    assertThat(host.mpxyd("-k").status()).isZero();
    assertThat(daemon.waitFor()).isZero();
    assertThat(host.socket.getParent()).isEmptyDirectory();
  }

  @Test
  void aDaemonWhosePlaceWasTakenEndsAndLeavesItsSuccessorsFiles() throws Exception {
    Process first = host.serve();
    host.signal("STOP");
    Files.delete(host.lock);
    Files.delete(host.socket);
    Process second = host.serve();
    host.run(List.of("sh", "-c", "kill -CONT " + first.pid()), Map.of());
    assertThat(first.waitFor()).isOne();
    assertThat(host.pid()).isEqualTo(second.pid());
    host.attach().close();
  }

  @Test
  void statusFindsADaemonWhoseLockAFlagPutBesideTheSocket() throws Exception {
    host.configure("lock_file elsewhere.pid\n");
    Process daemon = host.start(host.command("-d"), Map.of());
    soon().until(() -> read(host.output(daemon, "err")).contains("ready"));
    assertThat(host.mpxyd("--status").out()).contains("process " + daemon.pid());
  }

  @Test
  void aSocketsPathMayHaveAnyLetters() throws Exception {
    Files.writeString(host.conf, "socket_path run/é日本.sock\n");
    Map<String, String> locale = Map.of("LC_ALL", "C");
    Process daemon = host.start(host.command("-P"), locale);
    soon().until(() -> read(host.output(daemon, "err")).contains("ready") || !daemon.isAlive());
    String stat = "\"$0\"/bin/mpxy stat --socket run/*.sock";
    assertThat(host.run(List.of("sh", "-c", stat, installation.toString()), locale).status())
        .isZero();
    assertThat(host.run(host.command("-k"), locale).status()).isZero();
    assertThat(host.socket.getParent()).isEmptyDirectory();
  }

  @Test
  void aFileThatIsNoSocketIsNeverTakenForADeadOne() throws Exception {
    host.run(List.of("mkfifo", host.socket.toString()), Map.of());
    assertThat(host.mpxyd("-P").err()).contains("is not a socket");
    assertThat(host.socket).exists();
  }

  @Test
  void aJmxPortIsTheDaemonsAloneAndEveryCommandStillWorks() throws Exception {
    InetAddress own = InetAddress.getByName("127.0.68.69");
    int port;
    try (ServerSocket probe = new ServerSocket(0, 1, own)) {
      port = probe.getLocalPort();
    }
    String options =
        "-XX:TieredStopAtLevel=1 @port=%d @host=%s @authenticate=false @ssl=false"
            .formatted(port, own.getHostAddress())
            .replace("@", "-Dcom.sun.management.jmxremote.");
    Map<String, String> jmx = Map.of("MPXYD_JAVA_OPTS", options, "MPXYD_CONF", "" + host.conf);
    String init = installation + "/init/mpxyd";
    assertSucceeds(List.of(init, "start"), jmx);
    new Socket(own, port).close();
    for (String flag : List.of("--check", "--status", "--reload")) {
      assertSucceeds(host.command("-P", flag), jmx);
    }
    assertSucceeds(List.of(installation + "/bin/mpxy", "stat", "--socket=" + host.socket), jmx);
    assertSucceeds(List.of(init, "stop"), jmx);
  }

  @Test
  void aDetachedDaemonThatIsToLogToItsOwnStreamLogsToAFile() throws Exception {
    require(SocketPaths.ownUid() == 0, "root");
    Installation.openToAll(scratch);
    Files.setAttribute(host.socket.getParent(), "unix:uid", 54321);
    host.configure("log_file stderr\n");
    List<String> command =
        new ArrayList<>(List.of("setpriv", "--reuid=54321", "--regid=54321", "--clear-groups"));
    command.addAll(host.command());
    assertThat(host.run(command, Map.of()).err()).contains("the log is " + host.socket + ".log");
    soon().until(() -> read(Path.of(host.socket + ".log")).contains("ready"));
  }

  @Test
  void onlyTheEngineIsBoundToItsCore() throws Exception {
    String all = cores(Path.of("/proc/self"));
    require(all.matches("0-[1-9].*"), "cores 0 and 1");
    host.configure("mcm_affinity_base_mic 1\n");
    Process daemon = host.serve();
    try (Adapter adapter = host.attach()) {
      adapter.allocate(4096);
      List<String> threads = new ArrayList<>();
      try (Stream<Path> tasks = Files.list(Path.of("/proc/" + daemon.pid() + "/task"))) {
        for (Path task : tasks.toList()) {
          try {
            threads.add(Files.readString(task.resolve("comm")).strip() + " " + cores(task));
          } catch (NoSuchFileException ended) {
            continue;
          }
        }
      }
      assertThat(threads).contains("mpxyd-mapper " + all);
      assertThat(threads).filteredOn(each -> each.endsWith(" 1")).containsExactly("mpxyd-engine 1");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"-n 256", "-l 0", "-s 512", "-i 0", "-q 0", "-x 1", "-v 1500000", "-d 2000000"})
  void theDaemonServesUnderALimit(String limit) throws Exception {
    Process daemon = host.start(limitedBy(limit), Map.of());
    soon().until(() -> read(host.log).contains("ready") || !daemon.isAlive());
    assertThat(daemon.isAlive())
        .as(read(host.output(daemon, "err")) + read(host.output(daemon, "out")))
        .isTrue();
    try (Adapter adapter = host.attach()) {
      new Conversation(adapter, adapter).exchange(1);
    }
    daemon.destroy();
    assertThat(daemon.waitFor()).isZero();
  }

  @Test
  void aDaemonThatCouldServeNobodySaysSoAndEnds() throws Exception {
    Outcome outcome = host.run(limitedBy("-n 64"), Map.of());
    assertThat(outcome.status()).isOne();
    assertThat(outcome.err()).contains("ulimit -n");
  }

  @Test
  void aDaemonWhoseHeapIsGoneExits() throws Exception {
    host.configure("metrics_listen 127.0.0.1:0\n");
    String java = System.getProperty("java.home") + "/bin/java";
    String classes = installation + "/lib/*:" + Installation.CHECKOUT + "/test/target/test-classes";
    String main = StarvedDaemon.class.getName();
    Process daemon =
        host.start(
            List.of(java, "-Xmx32m", "-XX:+UseSerialGC", "-cp", classes, main, "-PO", "mpxyd.conf"),
            Map.of());
    soon().until(() -> read(host.log).contains("ready"));
    daemon.getOutputStream().close();
    soon()
        .ignoreExceptionsInstanceOf(IOException.class)
        .until(
            () -> {
              if (daemon.isAlive()) {
                SocketChannel.open(UnixDomainSocketAddress.of(host.socket)).close();
              }
              return !daemon.isAlive();
            });
    assertThat(daemon.exitValue()).isOne();
  }

  @Test
  void aRemedyFollowsFromTheCause() throws Exception {
    host.configure("log_file run\n");
    assertThat(host.mpxyd("-P").err()).contains("Is a directory. Name a file");
    host.configure("fabric_key_file absent\n");
    assertThat(host.mpxyd("--check").err()).contains("mpxy keygen").doesNotContain("owner");
  }

  @Test
  void doctorKnowsASocketThatWasMountedWithoutItsFolder() throws Exception {
    require(SocketPaths.ownUid() == 0, "root");
    String script =
        """
        "$0"/bin/mpxyd -O mpxyd.conf && touch mounted && mount --bind run/*.sock mounted &&
        "$0"/bin/mpxyd -O mpxyd.conf -k && "$0"/bin/mpxy doctor --socket mounted
        """;
    List<String> command = List.of("unshare", "--mount", "sh", "-c", script, "" + installation);
    assertThat(host.run(command, Map.of()).out())
        .contains("mount the socket's folder")
        .doesNotContain("has died");
  }

  private List<String> limitedBy(String limit) {
    Stream<String> shell = Stream.of("bash", "-c", "ulimit " + limit + "; exec \"$@\"", "-");
    return Stream.concat(shell, host.command("-P").stream()).toList();
  }

  private void assertSucceeds(List<String> command, Map<String, String> environment)
      throws Exception {
    Outcome outcome = host.run(command, environment);
    assertThat(outcome.status()).as("%s: %s", command, outcome).isZero();
  }

  private static String cores(Path task) throws IOException {
    return Files.readString(task.resolve("status"))
        .replaceAll("(?s).*Cpus_allowed_list:\\s*(\\S+).*", "$1");
  }
}
