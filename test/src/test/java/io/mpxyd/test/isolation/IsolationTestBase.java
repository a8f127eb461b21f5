package io.mpxyd.test.isolation;

import static io.mpxyd.channel.Libc.C;
import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.Errno;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Adapter;
import io.mpxyd.test.system.Background;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.RawClient;
import io.mpxyd.test.system.SystemTestBase;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;

/** A daemon to misbehave at, and bystanders whose messages cross it from another daemon. */
abstract class IsolationTestBase extends SystemTestBase {
  static final int ALICE = 54321;
  static final int BOB = 54322;
  private static final int SYS_SETRESUID =
      System.getProperty("os.arch").equals("amd64") ? 117 : 147;

  Host host;
  Adapter good;
  Bystanders bystanders;

  /** The lines are added to the daemon's configuration. */
  void start(String... lines) throws Exception {
    startWith(closeLater(Host.networked(lines).embed()));
  }

  void startWith(Host started) throws Exception {
    host = started;
    good = open(host);
    Adapter remote = open(closeLater(Host.networked().embed()));
    bystanders = closeLater(new Bystanders(connect(remote, PLAIN, good, PLAIN), good));
  }

  RawClient raw() throws IOException {
    return closeLater(new RawClient(host));
  }

  RawClient rawOf(int uid) throws IOException {
    return closeLater(connectAs(uid));
  }

  /** The bare system call changes the user of one thread only. */
  RawClient connectAs(int uid) throws IOException {
    Files.setAttribute(host.socket.getParent(), "unix:mode", 0711);

    return Background.call(
            () -> {
              Errno.check((int) C.syscall(SYS_SETRESUID, -1, uid, -1, 0), "setresuid");
              try {
                return new RawClient(host);
              } finally {
                C.syscall(SYS_SETRESUID, -1, 0, -1, 0);
              }
            })
        .result();
  }

  static ByteBuffer listen(int port) {
    ByteBuffer request = Mix.message(MixOp.LISTEN);
    MixListen.SID.put(request, port);
    return request;
  }

  Intruder intruder() throws IOException {
    return closeLater(new Intruder(raw().open()));
  }

  long count(Counter counter) {
    return host.snapshot().all(Row.Count.class).stream()
        .filter(row -> row.name().equals(counter.name()))
        .mapToLong(Row.Count::value)
        .sum();
  }

  void assertCounted(Counter counter, String reason) {
    soon()
        .untilAsserted(
            () ->
                assertThat(host.snapshot().all(Row.Fault.class))
                    .anyMatch(
                        fault ->
                            fault.counter().equals(counter.name())
                                && fault.text().contains(reason)));
  }

  void assertDropped(RawClient raw, String reason) {
    assertThat(raw.awaitHangUp()).contains(reason);
    assertCounted(Counter.CLIENTS_DROPPED, reason);
  }

  /** A port of our own at which streams connect and nothing answers. */
  ServerSocket silentPort() throws IOException {
    return closeLater(new ServerSocket(0, 64, InetAddress.getLoopbackAddress()));
  }
}
