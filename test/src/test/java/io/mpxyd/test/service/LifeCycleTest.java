package io.mpxyd.test.service;

import static io.mpxyd.test.service.Host.read;
import static io.mpxyd.test.service.Host.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.config.KeyFile;
import io.mpxyd.test.service.Host.Outcome;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import jnr.unixsocket.UnixDatagramChannel;
import jnr.unixsocket.UnixSocketAddress;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class LifeCycleTest extends ServiceTestBase {
  @Test
  void aDetachedDaemonServesOnReturnKeepsASecondOutAndIsGoneWhenKillReturns() throws Exception {
    assertThat(host.mpxyd()).isEqualTo(new Outcome(0, "", ""));
    host.attach().close();
    long pid = host.pid();
    Path process = Path.of("/proc/" + pid);
    assertThat(read(process.resolve("stat")).split(" ")[5]).as("session").isEqualTo("" + pid);
    for (String link : List.of("fd/0", "fd/1", "fd/2")) {
      assertThat(Files.readSymbolicLink(process.resolve(link))).hasToString("/dev/null");
    }

    Outcome second = host.mpxyd();
    assertThat(second.status()).isOne();
    assertThat(second.err()).contains("process " + pid).hasLineCount(1);
    host.attach().close();

    host.configure("proxy_tx_depth half edited");
    assertThat(host.mpxyd("-k").status()).isZero();
    assertThat(host.socket.getParent()).isEmptyDirectory();
    assertThat(read(host.log)).endsWith("stopped\n");
  }

  @Test
  void afterAKillOrAFailedStartTheNextStartSucceeds() throws Exception {
    host.serve().destroyForcibly().waitFor();
    assertThat(host.mpxyd("--status").status()).isOne();

    KeyFile.generate(host.folder.resolve("key"));
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      String address = "127.0.0.1:" + taken.getLocalPort();
      host.configure("fabric_key_file key\nfabric_listen " + address);
      Outcome failed = host.mpxyd();
      assertThat(failed.status()).isOne();
      assertThat(failed.err()).contains("" + taken.getLocalPort()).hasLineCount(1);
    }
    host.configure("");
    host.serve();
    host.attach().close();
  }

  @Test
  void killSignalsNobodyButTheDaemonThatHoldsTheLock() throws Exception {
    Process stranger = host.start(List.of("cat"), Map.of());
    for (String content : List.of("" + stranger.pid(), "", "12 monkeys")) {
      Files.writeString(host.lock, content);
      Outcome kill = host.mpxyd("-k");
      assertThat(kill.status()).isOne();
      assertThat(kill.err()).contains("nothing was signalled");
    }

    // Another program's pid file, locked as daemons commonly lock theirs.
    try (FileChannel foreign = FileChannel.open(host.lock, StandardOpenOption.WRITE)) {
      foreign.truncate(0).write(UTF_8.encode("" + ProcessHandle.current().pid()));
      foreign.lock();
      assertThat(host.mpxyd("-k").err()).contains("nothing was signalled");
      assertThat(host.mpxyd("-P").err()).contains("which is not mpxyd");
    }

    stranger.getOutputStream().close();
    assertThat(stranger.waitFor()).as("it ended by itself").isZero();
  }

  @Test
  void theServiceManagerHearsOfReadinessAndInheritedIgnoredSignalsStillWork() throws Exception {
    Path notify = host.folder.resolve("notify");
    try (UnixDatagramChannel manager = UnixDatagramChannel.open()) {
      manager.bind(new UnixSocketAddress(notify.toFile()));
      manager.configureBlocking(false);
      List<String> command =
          new ArrayList<>(List.of("sh", "-c", "trap '' INT HUP; exec \"$@\"", "-"));
      command.addAll(host.command("-P"));
      Process daemon = host.start(command, Map.of("NOTIFY_SOCKET", notify.toString()));

      ByteBuffer message = ByteBuffer.allocate(64);
      soon().ignoreException(IOException.class).until(() -> manager.receive(message) != null);
      assertThat(UTF_8.decode(message.flip()).toString()).isEqualTo("READY=1");
      host.attach().close();

      assertThat(host.reload()).contains("reloaded");
      host.signal("INT");
      assertThat(daemon.waitFor()).isZero();
    }
  }

  @Test
  void debugIgnoresLogAndLockPathsThatItCouldNotWrite() throws Exception {
    host.configure("log_file absent/log\nlock_file absent/pid\n");
    assertThat(host.mpxyd("-P").err()).contains("absent/pid", "Set lock_file");
    Process daemon = host.start(host.command("-d"), Map.of());
    soon().until(() -> read(host.output(daemon, "err")).contains("ready"));
    assertThat(host.pid()).isEqualTo(daemon.pid());
  }

  @Test
  void checkStartsNothingAndPrintsEitherTheSettingsOrEveryFault() throws Exception {
    host.configure("buffer_segment_size 64k\nmcm_eager_completion 1\n");
    Outcome good = host.mpxyd("--check");
    assertThat(good.status()).isZero();
    assertThat(good.out().lines().toList()).isSorted().contains("buffer_segment_size 65536");
    assertThat(good.err()).containsOnlyOnce("mcm_eager_completion");
    assertThat(host.socket.getParent()).isEmptyDirectory();
    assertThat(host.log).doesNotExist();

    host.configure("mcm_depth 1\nproxy_rx_depth 65537\n");
    Outcome bad = host.mpxyd("--check");
    assertThat(bad.status()).isOne();
    assertThat(bad.out()).isEmpty();
    assertThat(bad.err()).contains("mpxyd.conf:3: mcm_depth", "mpxyd.conf:4: proxy_rx_depth");
    assertThat(host.mpxyd("--check", "-k").status()).isEqualTo(2);
  }
}
