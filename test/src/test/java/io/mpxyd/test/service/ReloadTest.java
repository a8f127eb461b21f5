package io.mpxyd.test.service;

import static io.mpxyd.test.service.Host.PATIENCE;
import static io.mpxyd.test.service.Host.read;
import static io.mpxyd.test.service.Host.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.Snapshot;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.test.tools.Program;
import io.mpxyd.tools.monitor.Observer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class ReloadTest extends ServiceTestBase {
  private static final String FABRIC = "fabric_listen 127.0.0.1:0\nfabric_key_file keys\n";
  private static final String OLD = "01".repeat(32) + "\n";
  private static final String NEW = "02".repeat(32) + "\n";

  @Test
  void aReloadReopensTheLogAppliesWhatItCanAndSurvivesABadFile() throws Exception {
    host.serve();
    host.attach().close();
    assertThat(read(host.log)).doesNotContain("DEBUG");
    Path rotated = Files.move(host.log, host.folder.resolve("rotated"));

    host.configure("log_level 0x8\nproxy_tx_depth 64\n");
    assertThat(host.reload()).contains("only a restart can change proxy_tx_depth\n");
    assertThat(read(rotated)).doesNotContain("reloaded");

    host.configure("log_level 0\nmcm_retry_count many\n");
    assertThat(host.reload()).contains("mpxyd.conf:4: mcm_retry_count", "old settings stay");
    int before = read(host.log).length();
    host.attach().close();
    soon().until(() -> read(host.log).substring(before).contains("DEBUG client"));
  }

  @Test
  void aReloadChangesALimitAndTakesNothingAway() throws Exception {
    host.serve();
    try (Adapter adapter = host.attach()) {
      Conversation talk = new Conversation(adapter, adapter);
      host.configure("limit_endpoints 1\n");
      host.reload();

      assertFails(() -> adapter.connect(Address.local(1), PATIENCE), ErrorCode.NO_RESOURCES);
      talk.exchange(1);

      host.configure("");
      host.reload();
      new Conversation(adapter, adapter).exchange(1);
    }
  }

  @Test
  void aClusterChangesItsKeyAndItsPeersWhileItRuns() throws Exception {
    try (Host other = new Host(installation, scratch.resolve("b"));
        Host late = new Host(installation, scratch.resolve("c"))) {
      for (Host each : List.of(host, other, late)) {
        each.configure(FABRIC);
        setKeys(each, OLD);
        each.serve();
      }
      try (Adapter here = host.attach();
          Adapter there = other.attach();
          Adapter outside = late.attach()) {
        Conversation talk = new Conversation(here, there);
        for (String keys : List.of(OLD + NEW, NEW + OLD, NEW)) {
          for (Host each : List.of(host, other)) {
            setKeys(each, keys);
            assertThat(each.reload()).contains("reloaded");
            talk.exchange(1);
          }
        }
        assertFails(
            () -> new Conversation(outside, here).exchange(1), ErrorCode.AUTHENTICATION_FAILED);
        setKeys(late, NEW + OLD);
        late.reload();
        new Conversation(outside, here).exchange(1);

        late.configure(FABRIC + "fabric_peers 127.0.0.99\n");
        late.reload();
        Address unlisted = there.listen(0).address();
        assertFails(() -> outside.connect(unlisted, PATIENCE), ErrorCode.NOT_PERMITTED);
      }
    }
  }

  @Test
  void threeDaemonsTurnEncryptionOnAndChangeTheirKeyUnderTrafficWithNoFailedRequest()
      throws Exception {
    try (Host second = new Host(installation, scratch.resolve("b"));
        Host third = new Host(installation, scratch.resolve("c"))) {
      List<Host> all = List.of(host, second, third);
      for (Host each : all) {
        each.configure(FABRIC + "fabric_encryption off\n");
        setKeys(each, OLD);
        each.serve();
      }
      try (Adapter a = host.attach();
          Adapter b = second.attach();
          Adapter c = third.attach();
          Chatter chatter = new Chatter(a, b, c)) {
        assertThat(encrypted(host)).containsExactly(false, false);
        for (Host each : all) {
          each.configure(FABRIC);
          each.reload();
          chatter.awaitMore();
          assertThat(encrypted(each)).containsExactly(true, true);
        }
        long links = count(host, Counter.LINKS_OPENED);
        for (String keys : List.of(OLD + NEW, NEW + OLD, NEW)) {
          assertThat(count(host, Counter.LINKS_OPENED)).isEqualTo(links);
          for (Host each : all) {
            setKeys(each, keys);
            each.reload();
            chatter.awaitMore();
          }
        }
        assertThat(count(host, Counter.LINKS_OPENED)).isGreaterThanOrEqualTo(links + 2);
        for (Host each : all) {
          each.configure(FABRIC + "fabric_encryption off\n");
          each.reload();
          chatter.awaitMore();
        }
        assertThat(encrypted(host)).containsExactly(false, false);
      }
    }
  }

  @ParameterizedTest(name = "our own: {0}")
  @ValueSource(booleans = {false, true})
  void aLinkEndsWhenEitherKeyThatItWasMadeWithIsRemoved(boolean own) throws Exception {
    try (Host other = new Host(installation, scratch.resolve("b"))) {
      for (Host each : List.of(host, other)) {
        each.configure(FABRIC);
        setKeys(each, each == host ? OLD + NEW : NEW + OLD);
        each.serve();
      }
      try (Adapter here = host.attach();
          Adapter there = other.attach()) {
        Conversation talk = new Conversation(here, there);
        talk.exchange(1);

        setKeys(host, own ? NEW : OLD);
        host.reload();

        soon().until(() -> read(host.log).contains("a cluster key that it was made with"));
        if (own) {
          talk.exchange(1);
        } else {
          assertFails(() -> new Conversation(there, here), ErrorCode.AUTHENTICATION_FAILED);
        }
      }
    }
  }

  @Test
  void doctorTriesThePresentKeysThoughALinkStandsAndNamesThem() throws Exception {
    try (Host other = new Host(installation, scratch.resolve("b"))) {
      for (Host each : List.of(host, other)) {
        each.configure(FABRIC);
        setKeys(each, OLD);
        each.serve();
      }
      String peer = snapshot(other).all(Row.Daemon.class).get(0).listen();
      try (Program doctor = Program.mpxy("doctor", peer, "--socket", host.socket)) {
        assertThat(doctor.exits(0).out())
            .contains(
                "over tcp, encrypted", "signs with key 72cd6e84, and the other with key 72cd6e84");
      }

      setKeys(other, NEW + OLD);
      other.reload();

      assertThat(other.mpxyd("--check").err()).contains("75877bb4, 72cd6e84", "is encrypted");
      try (Program ping = Program.mpxy("ping", "-c", 1, peer, "--socket", host.socket);
          Program doctor = Program.mpxy("doctor", peer, "--socket", host.socket)) {
        assertThat(ping.exits(0).out()).contains(", encrypted");
        assertThat(doctor.exits(1).out())
            .contains("different cluster keys", "key 72cd6e84, and the other with key 75877bb4");
      }
    }
  }

  @Test
  void everyLogLevelWorksUnderLoadOnErrorPathsAndDuringAnOrderlyStop() throws Exception {
    try (Host other = new Host(installation, scratch.resolve("b"))) {
      for (Host each : List.of(host, other)) {
        each.configure(FABRIC);
        setKeys(each, OLD);
      }
      Process daemon = host.serve();
      other.serve();
      try (Adapter here = host.attach();
          Adapter there = other.attach()) {
        Conversation talk = new Conversation(here, there);
        for (int bit = 0x1; bit <= 0x40; bit <<= 1) {
          host.configure(FABRIC + "log_level " + bit);
          host.signal("HUP");
          String applied = "reloaded: log_level 0x" + Integer.toHexString(bit) + ",";
          soon()
              .until(
                  () -> {
                    talk.exchange(50);
                    return read(host.log).contains(applied);
                  });
          Listener closed = there.listen(0);
          Address nobody = closed.address();
          closed.close();
          assertFails(() -> here.connect(nobody, PATIENCE), ErrorCode.NO_LISTENER);
          assertFails(new Conversation(there, here)::overflow, ErrorCode.RECEIVE_TOO_SMALL);
        }

        daemon.destroy();
        assertThat(daemon.waitFor()).isZero();
        assertThatThrownBy(() -> awaitEnd(talk.dialler))
            .hasMessageContaining("the daemon was stopped");
        assertThatThrownBy(() -> awaitEnd(talk.listener))
            .hasMessageContaining("the peer's daemon was stopped");
      }
      assertThat(read(host.log))
          .contains("DEBUG cm")
          .doesNotContain("Exception", "{}")
          .endsWith("stopped\n");
    }
  }

  private static Snapshot snapshot(Host host) {
    try (Observer observer = Observer.open(host.socket, "test")) {
      return observer.snapshot();
    }
  }

  private static List<Boolean> encrypted(Host host) {
    return snapshot(host).all(Row.Link.class).stream().map(Row.Link::encrypted).toList();
  }

  private static long count(Host host, Counter counter) {
    return snapshot(host).all(Row.Count.class).stream()
        .filter(row -> row.name().equals(counter.name()))
        .mapToLong(Row.Count::value)
        .sum();
  }

  /** Checked messages around a ring of three, without a pause. */
  private static final class Chatter implements AutoCloseable {
    private final AtomicLong rounds = new AtomicLong();
    private final CompletableFuture<Void> running;
    private volatile boolean ending;

    Chatter(Adapter a, Adapter b, Adapter c) {
      List<Conversation> talks =
          List.of(new Conversation(a, b), new Conversation(b, c), new Conversation(c, a));
      running =
          CompletableFuture.runAsync(
              () -> {
                for (; !ending; rounds.incrementAndGet()) {
                  talks.forEach(talk -> talk.exchange(1));
                }
              });
    }

    void awaitMore() {
      long wanted = rounds.get() + 20;
      soon().until(() -> rounds.get() > wanted || running.isDone());
      running.getNow(null);
    }

    @Override
    public void close() {
      ending = true;
      running.join();
    }
  }

  private static void awaitEnd(Endpoint endpoint) {
    endpoint.completions().take(Completion::requireSuccess, PATIENCE);
  }

  private static void setKeys(Host host, String keys) throws Exception {
    Path file = Files.writeString(host.folder.resolve("keys"), keys);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
  }

  private static void assertFails(ThrowingCallable call, ErrorCode code) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(
            ProxyException.class,
            fault -> assertThat(fault.code()).as(fault.getMessage()).isEqualTo(code));
  }
}
