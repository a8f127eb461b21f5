package io.mpxyd.test.streams;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.conformance.raw.RawStream;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.ByteStream;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.socket.ProxySocketFactory;
import io.mpxyd.test.system.Background;
import io.mpxyd.test.system.StreamTraffic;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.Channels;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What streams promise beyond what a socket does. */
class ByteStreamTest extends StreamsTestBase {
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  private Adapter here;
  private Adapter there;
  private Listener listener;
  private ByteStream client;
  private ByteStream server;

  @Test
  @Tag("slow")
  void cutsLoseAndRepeatNoByte() throws Exception {
    startBehindRelay();

    StreamTraffic.run(near.socket, far.socket, relay, 20);

    assertThat(near.count(Counter.CONNECTIONS_RESUMED)).isGreaterThanOrEqualTo(10);
    awaitEmpty(near);
    awaitEmpty(far);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void ringsGrowWithUseAndStatShowsAStreamThatIsFull(int daemons) throws Exception {
    connect(daemons);
    byte[] sent = bytes(9 * MIB);
    Background<Integer> writing = Background.call(() -> client.write(ByteBuffer.wrap(sent)));

    soon()
        .until(
            () -> rows(near).stream().filter(row -> row.sentBytes() > 0).toList(),
            rows ->
                rows.size() == 1
                    && rows.get(0).sentBytes() == 4 * MIB
                    && rows.get(0).stall().equals("no_peer_receive"));
    assertThat(rows(far))
        .allMatch(row -> row.state().equals("stream") && row.connection() == client.id());
    assertThat(Arrays.mismatch(Channels.newInputStream(server).readNBytes(sent.length), sent))
        .isEqualTo(-1);
    assertThat(writing.result()).isEqualTo(sent.length);
    assertThat(far.snapshot().all(Row.ClientTotal.class))
        .anyMatch(row -> row.moved().receivedBytes() == sent.length);
    assertThat(List.of(client.peerUid(), server.peerUid()))
        .containsOnly(far.snapshot().all(Row.Client.class).get(0).uid());
    here.close();
    there.close();
    awaitEmpty(near);
    awaitEmpty(far);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aStreamWorksInTheRingsThatTheLimitsLeaveIt(int daemons) throws Exception {
    connect(daemons, "limit_queue_bytes 100KiB");
    byte[] sent = bytes(MIB);

    Background.call(() -> client.write(ByteBuffer.wrap(sent)));

    assertThat(Channels.newInputStream(server).readNBytes(sent.length)).isEqualTo(sent);
    soon().until(() -> near.count(Counter.LIMITS_REACHED) > 0);
    InetSocketAddress door = new InetSocketAddress(farHost, listener.address().port());
    List<ByteStream> more =
        Stream.generate(() -> ByteStream.startConnect(here, door, PATIENCE)).limit(2).toList();
    assertFails(
        ErrorCode.NO_RESOURCES, () -> more.get(1).finishConnect(PATIENCE), "limit_queue_bytes");
  }

  @Test
  @Tag("slow")
  void theBandwidthLimitDelaysAStreamAndItsCloseLosesNothing() throws Exception {
    connect(2, "limit_bandwidth 1MiB");
    long start = System.nanoTime();

    client.write(ByteBuffer.wrap(bytes(MIB)));
    client.startClose();

    assertThat(Channels.newInputStream(server).readAllBytes()).isEqualTo(bytes(MIB));
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(900));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void twoEndsThatCloseWithFullRingsDoNotWaitForEachOther(int daemons) throws Exception {
    connect(daemons);
    for (ByteStream end : List.of(client, server)) {
      assertThat(end.write(ByteBuffer.allocate(9 * MIB), Duration.ofMillis(200)))
          .isLessThan(9 * MIB);
    }

    client.startClose();
    server.startClose();

    soon().until(() -> rows(near).isEmpty() && rows(far).isEmpty());
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  @Tag("slow")
  void whatAProgramWroteBeforeItExitedIsReadLater(int daemons) throws Exception {
    start(daemons);
    listener = open(far).listen(0);
    List<String> environment = List.of("env", "MPXYD_SOCKET=" + near.socket);
    Program writer =
        closeLater(Program.smallJava(environment, Hasty.class, farHost, listener.address().port()));
    server = ByteStream.accept(listener, PATIENCE);

    writer.exits(0);

    assertThat(Arrays.mismatch(Channels.newInputStream(server).readAllBytes(), bytes(Hasty.BYTES)))
        .isEqualTo(-1);
  }

  @Test
  void aHalfCloseBeforeTheStreamStandsReachesItsPeer() throws Exception {
    connect(1);
    for (int left = 200; left > 0; left--) {
      Background<Integer> read =
          Background.call(
              () -> {
                try (ByteStream dialled = ByteStream.connect(here, listener.address(), PATIENCE)) {
                  return dialled.read(ByteBuffer.allocate(1), PATIENCE);
                }
              });
      try (ByteStream accepted =
          ByteStream.startAccept(listener.awaitRequest(PATIENCE).orElseThrow())) {
        accepted.shutdownOutput();
        assertThat(read.result()).isEqualTo(-1);
      }
    }
  }

  @Test
  void aDisconnectSaysWhetherAllWasDelivered() throws Exception {
    connect(2);
    client.write(ByteBuffer.allocate(5 * MIB));
    assertFails(ErrorCode.TIMED_OUT, () -> client.disconnect(Duration.ofMillis(10)));
    server.abort();
    assertFails(ErrorCode.ABORTED, () -> client.disconnect(PATIENCE));
    pair().write(ByteBuffer.allocate(5));
    client.disconnect(PATIENCE);
    assertThat(server.available()).isEqualTo(5);
  }

  @Test
  void waitsEndAsAChannelsDo() throws Exception {
    connect(1);
    ByteBuffer buffer = ByteBuffer.allocate(1);
    assertThat(server.read(buffer, Duration.ofMillis(1))).isZero();
    Background<Integer> timed = Background.call(() -> server.read(buffer, PATIENCE)).asleep();
    timed.interrupt();
    assertFails(ErrorCode.INTERRUPTED, timed::result);

    Background<Integer> closed = Background.call(() -> server.read(buffer)).asleep();
    server.close();
    assertThatThrownBy(closed::result).hasCauseInstanceOf(AsynchronousCloseException.class);
    assertThatThrownBy(() -> server.read(buffer)).isExactlyInstanceOf(ClosedChannelException.class);

    ByteStream other = pair();
    Background<Integer> interrupted = Background.call(() -> other.read(buffer)).asleep();
    interrupted.interrupt();
    assertThatThrownBy(interrupted::result).hasCauseInstanceOf(ClosedByInterruptException.class);
    assertThat(other.isOpen()).isFalse();
  }

  @Test
  void whatCameBeforeTheDaemonStoppedIsReadAndThenThatIsNoEnd() throws Exception {
    connect(2);
    client.write(ByteBuffer.allocate(5));
    soon().until(() -> server.available() == 5);
    Background<Integer> reading =
        Background.call(() -> client.read(ByteBuffer.allocate(1), PATIENCE)).asleep();

    far.embedAgain();

    assertFails(ErrorCode.PEER_LOST, reading::result);
    assertThat(server.read(ByteBuffer.allocate(9), PATIENCE)).isEqualTo(5);
    assertThatThrownBy(() -> server.read(ByteBuffer.allocate(9))).hasMessageContaining("stopped");
    assertThatThrownBy(() -> server.write(NOTHING)).isInstanceOf(IOException.class);
  }

  @Test
  void aNeighboursImpossiblePositionsEndOnlyItsOwnStream() throws Exception {
    connect(1);
    Trial trial = Trial.at(near.socket, PATIENCE);
    closeLater((AutoCloseable) trial::end);
    List<Consumer<RawStream>> deeds =
        List.of(
            peer -> peer.produce(ByteRing.FIRST_BYTES + 2),
            peer -> peer.produce(0),
            peer -> peer.release(1),
            peer -> peer.release(-1),
            peer -> {
              peer.produce(1L << 56 | 2);
              peer.disconnect(1000);
              peer.expectEnded(Cause.CLOSED);
            });
    for (int i = 0; i < deeds.size(); i++) {
      RawStream peer = RawStream.create(RawStream.client(trial), 0);
      peer.connect(listener.address().port());
      ByteStream victim = ByteStream.accept(listener, PATIENCE);
      peer.expectEstablished(MixOp.CM_REP);
      peer.write(new byte[1]);
      assertThat(victim.read(ByteBuffer.allocate(1), PATIENCE)).isOne();

      deeds.get(i).accept(peer);

      boolean ofReleased = i == 2 || i == 3;
      assertFails(
          ErrorCode.PROTOCOL_ERROR,
          ofReleased
              ? () -> victim.write(ByteBuffer.allocate(1), PATIENCE)
              : () -> victim.read(ByteBuffer.allocate(1), PATIENCE));
    }
    client.write(ByteBuffer.allocate(3));
    assertThat(server.read(ByteBuffer.allocate(9))).isEqualTo(3);
  }

  @Test
  void anAddressOnAnRdmaFabricIsRefusedInWords() throws Exception {
    connect(1);
    Address upstream = Address.parse("mcm:hst,lid=0x2,qpn=0x48/7000");

    assertFails(
        ErrorCode.UNSUPPORTED,
        () -> ByteStream.connect(here, upstream, PATIENCE),
        "cannot carry streams");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  @Tag("slow")
  void aThousandIdleStreamsAreSmallAndLeaveNothing(int daemons) throws Exception {
    connect(daemons);
    long descriptors = memfds();

    Stream.generate(this::pair)
        .limit(1000)
        .forEach(each -> each.write(ByteBuffer.allocate(100), PATIENCE));

    long mapped =
        far.snapshot().all(Row.Budget.class).stream()
            .filter(row -> row.resource().equals("address_bytes"))
            .mapToLong(Row.Budget::used)
            .sum();
    assertThat(mapped / (3 - daemons)).isBetween(16L * MIB, 40L * MIB);
    soon().until(() -> memfds() <= descriptors);
    here.close();
    there.close();
    awaitEmpty(near);
    awaitEmpty(far);
  }

  private static long memfds() throws IOException {
    try (Stream<Path> all = Files.list(Path.of("/proc/self/fd"))) {
      return all.filter(
              link -> {
                try {
                  return Files.readSymbolicLink(link).toString().contains("memfd:mpxyd");
                } catch (IOException closed) {
                  return false;
                }
              })
          .count();
    }
  }

  private void connect(int daemons, String... lines) throws Exception {
    start(daemons, lines);
    here = open(near);
    there = open(far);
    listener = there.listen(0);
    pair();
  }

  /** Returns the new client. */
  private ByteStream pair() {
    Background<ByteStream> accepted = Background.call(() -> ByteStream.accept(listener, PATIENCE));
    client = ByteStream.connect(here, listener.address(), PATIENCE);
    server = accepted.result();
    return client;
  }

  /** Writes, and dies at once without a close. */
  static final class Hasty {
    static final int BYTES = 4 * MIB;

    public static void main(String[] args) throws IOException {
      new ProxySocketFactory()
          .createSocket(args[0], Integer.parseInt(args[1]))
          .getOutputStream()
          .write(bytes(BYTES));
      Runtime.getRuntime().halt(0);
    }
  }
}
