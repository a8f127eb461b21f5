package io.mpxyd.test.system;

import static io.mpxyd.test.system.Insides.get;
import static io.mpxyd.test.system.Insides.only;
import static io.mpxyd.test.system.Insides.set;
import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.fabric.Fabric;
import io.mpxyd.daemon.fabric.tcp.TcpFabric;
import io.mpxyd.daemon.memory.MemoryTable;
import io.mpxyd.daemon.proxy.queue.CompletionRing;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.daemon.time.Watches.Watch;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A fault is planted in each kind of the daemon's work, and must cost only whom that was for. */
class InternalFaultsTest extends SystemTestBase {
  private static final String VICTIM = "victim";
  private static final String WORDS = "internal error";
  private static final int ODD_SIZE = 5 * MIB;
  private static final Runnable FAULT = InternalFaultsTest::fail;

  private Host host;
  private Insides daemon;
  private Adapter victim;
  private Adapter partner;
  private Pair bystanders;

  /** Here internal errors are expected. */
  @Override
  public void watchTheDaemons() {}

  @BeforeEach
  void start() throws Exception {
    host = closeLater(Host.networked("verbs_device none").embed());
    daemon = new Insides(host);
    victim = closeLater(Adapter.open(host.options().name(VICTIM)));
    partner = open(host);
    bystanders = connect(partner, PLAIN, partner, PLAIN);
  }

  @AfterEach
  void othersAreStillServed() {
    assertWorks(bystanders);
    assertWorks(connect(open(host), PLAIN, partner, PLAIN));
  }

  @Test
  void aFaultInARingsPollDropsItsClient() {
    Pair pair = connect(victim, PLAIN, partner, PLAIN);
    daemon.run(
        () -> {
          Object watch = get(daemon.endpoint(VICTIM), "traffic.watch");
          set(watch, "look", (BooleanSupplier) InternalFaultsTest::fail);
          ((Watch) watch).onAlarm();
        });
    assertDropped(pair);
  }

  @Test
  void aFaultInShowingCompletionsDropsTheirClient() {
    Pair pair = connect(victim, PLAIN, partner, PLAIN);
    CompletionRing.Waker wake = (ring, urgent) -> fail();
    daemon.run(
        () -> set(get(daemon.endpoint(VICTIM), "traffic.reporter.completions"), "wake", wake));
    pair.server().post(request.receive(0));
    pair.client().post(request.send(0));
    assertDropped(pair);
  }

  @Test
  void aFaultInADoorbellDropsItsClient() {
    Pair pair = connect(victim, PLAIN, partner, PLAIN);
    IntConsumer onReadyBit = bit -> fail();
    soon()
        .until(
            () ->
                daemon.call(
                    () -> get(daemon.endpoint(VICTIM), "traffic.watch.polled").equals(false)));
    daemon.run(
        () -> set(get(daemon.client(VICTIM), "handlers.doorbell"), "onReadyBit", onReadyBit));
    pair.client().post(request.send(0));
    assertDropped(pair);
  }

  @Test
  void aFaultInAClientsTimerDropsThatClient() {
    Pair pair = connect(victim, PLAIN, partner, PLAIN);
    daemon.run(() -> strike(get(daemon.client(VICTIM), "handlers.doorbell.unmute")));
    assertDropped(pair);
  }

  @Test
  void aClientThatCannotBeClosedKeepsItsMemoryMappedAndCharged() {
    Pair pair = connect(victim, PLAIN, partner, PLAIN);
    long freed = host.count(Counter.MCM_MR_FREE);
    daemon.run(
        () -> {
          set(get(daemon.endpoint(VICTIM), "traffic.sends"), "ring", null);
          strike(get(daemon.client(VICTIM), "unread"));
        });
    assertEnds(pair.client(), Reason.LOST, ErrorCode.DAEMON_LOST, WORDS);
    assertEnds(pair.server(), Reason.LOST, ErrorCode.PEER_LOST);
    assertThat(host.count(Counter.MCM_MR_FREE)).isEqualTo(freed);
  }

  @Test
  void aFaultInAConnectionsTimerEndsThatConnection() {
    Pair pair = connect(victim, PLAIN, partner, PLAIN);
    daemon.run(() -> strike(get(daemon.endpoint(VICTIM), "connection.closeDeadline")));
    assertBroken(pair, partner);
  }

  @Test
  void aFaultInALocalCopyEndsThatConnection() {
    Pair pair = connect(victim, PLAIN, partner, PLAIN);
    sendFromSpoiltMemory(pair, partner);
    assertBroken(pair, partner);
  }

  @Test
  void aFaultInALinksFramesLosesThatLink() throws Exception {
    Adapter far = open(neighbour());
    Pair pair = connect(victim, PLAIN, far, PLAIN);
    sendFromSpoiltMemory(pair, far);
    assertBroken(pair, far);
  }

  @Test
  void aFaultInALinksTimerLosesThatLink() throws Exception {
    Adapter far = open(neighbour());
    Pair pair = connect(victim, PLAIN, far, PLAIN);
    daemon.run(
        () ->
            strike(
                get(
                    ((List<?>) get(only(daemon.engine("fabrics.tcp.peers")), "links")).get(0),
                    "heartbeat")));
    assertBroken(pair, far);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"dialler's hello", "dialler's proof", "listener's hello", "listener's proof"})
  void aFaultInAHandshakeFailsThatDial(String where) throws Exception {
    Adapter far = open(neighbour());
    boolean dials = where.startsWith("dialler");
    String field = where.endsWith("hello") ? "random" : "settings";
    TcpFabric tcp = (TcpFabric) daemon.engine("fabrics.tcp");
    Object sound = get(tcp, field);
    RandomGenerator noNonce = () -> fail() ? 0 : 1;
    daemon.run(
        () -> set(tcp, field, field.equals("random") ? noNonce : withSpoiltKey(tcp.settings())));

    try (Listener listener = (dials ? far : victim).listen(0)) {
      assertFails(
          ErrorCode.UNREACHABLE,
          () -> (dials ? victim : far).connect(listener.address(), PATIENCE));
    }
    assertThat(host.count(Counter.INTERNAL_ERRORS)).isOne();

    daemon.run(() -> set(tcp, field, sound));
    assertWorks(connect(victim, PLAIN, far, PLAIN));
  }

  @Test
  void aFaultInWorkThatIsNobodysCostsNobody() {
    Pair pair = connect(victim, PLAIN, partner, PLAIN);
    daemon.poller().execute(FAULT);
    daemon.run(() -> ((Timers) daemon.engine("timers")).soon(FAULT));
    soon().until(() -> host.count(Counter.INTERNAL_ERRORS) == 2);
    assertWorks(pair);
  }

  @Test
  void aRegionIsFreedOnlyWhenEveryFabricHasLetGoAndNobodyElseWaitsForThat() {
    CompletableFuture<Runnable> letGo = new CompletableFuture<>();
    Fabric slow =
        new Fabric() {
          @Override
          public boolean hasBacklog() {
            return false;
          }

          @Override
          public boolean prepareToSleep() {
            return true;
          }

          @Override
          public void detach(Object owner, io.mpxyd.daemon.memory.Region region, Runnable done) {
            if (!letGo.complete(done)) {
              done.run();
            }
          }
        };
    Region region = victim.allocate(ODD_SIZE);
    daemon.run(
        () -> {
          Stream<Fabric> all = Stream.of((Fabric[]) daemon.engine("fabrics.all"));
          set(
              daemon.engine("fabrics"),
              "all",
              Stream.concat(all, Stream.of(slow)).toArray(Fabric[]::new));
        });
    Object mappings = get(get(host, "embedded"), "workers.mappings");
    int mapped = ((Number) mappings).intValue();

    Background<Object> closing = Background.run(region::close);
    soon().until(letGo::isDone);
    assertWorks(bystanders);
    assertThat(closing.isDone()).isFalse();
    assertThat(((Number) mappings).intValue()).isEqualTo(mapped);

    daemon.run(letGo.join());
    closing.result();
    soon().until(() -> ((Number) mappings).intValue() == mapped - 1);
  }

  private Host neighbour() throws Exception {
    return closeLater(Host.networked("verbs_device none").embed());
  }

  private void sendFromSpoiltMemory(Pair pair, Adapter receiver) {
    Region source = victim.allocate(ODD_SIZE);
    daemon.run(
        () -> {
          for (var region : ((MemoryTable) get(daemon.client(VICTIM), "memory")).regions()) {
            if (region.size() == ODD_SIZE) {
              set(region.memory(), "firstWindow", ByteBuffer.allocate(0));
              set(region.memory(), "nativeWindows", new ByteBuffer[0]);
            }
          }
        });
    pair.server().postReceive(0, receiver.allocate(64), 0, 64);
    pair.client().postSend(0, source, 0, 64);
  }

  private void assertDropped(Pair pair) {
    assertEnds(pair.client(), Reason.LOST, ErrorCode.DAEMON_LOST, WORDS);
    assertEnds(pair.server(), Reason.LOST, ErrorCode.PEER_LOST);
    assertThat(host.count(Counter.CLIENTS_DROPPED)).isOne();
    assertThat(host.snapshot().rows())
        .filteredOn(Row.Client.class::isInstance)
        .singleElement()
        .satisfies(
            left ->
                assertThat(((Row.Client) left).regions())
                    .isEqualTo(
                        host.count(Counter.MCM_MR_CREATE) - host.count(Counter.MCM_MR_FREE)));
  }

  private void assertBroken(Pair pair, Adapter other) {
    assertEnds(pair.client(), Reason.LOST, ErrorCode.PEER_LOST, WORDS);
    assertWorks(connect(victim, PLAIN, other, PLAIN));
    assertEnds(pair.server(), Reason.LOST, ErrorCode.PEER_LOST);
    assertThat(host.count(Counter.INTERNAL_ERRORS)).isOne();
    assertThat(host.count(Counter.CLIENTS_DROPPED)).isZero();
  }

  /** Makes one of the daemon's timers fail at once. */
  private static void strike(Object timer) {
    set(timer, "action", FAULT);
    ((Timers.Timer) timer).startMs(0);
  }

  private static FabricSettings withSpoiltKey(FabricSettings sound) {
    SecretKey key =
        new SecretKeySpec(new byte[32], "HmacSHA256") {
          private static final long serialVersionUID = 1;

          @Override
          public byte[] getEncoded() {
            return new byte[fail() ? 0 : 1];
          }
        };
    return new FabricSettings(
        sound.listen(), sound.aliases(), List.of(key), true, sound.peers(), sound.timeoutMs());
  }

  private static boolean fail() {
    throw new IllegalStateException("a planted fault");
  }
}
