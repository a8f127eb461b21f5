package io.mpxyd.test.system;

import static io.mpxyd.test.tools.Program.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.link.LinkProof;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ReceiveQueue;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.test.system.Journal.Entry;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Daemons and clients in processes of their own, of which one daemon outlives all the tests. */
class FailuresTest extends SystemTestBase {
  /** Long enough that a daemon on a busy machine is not taken for dead. */
  private static final String TIMEOUT = "fabric_timeout_ms 2500";

  private static Relay relay;
  private static Host survivor;
  private static Host neighbour;

  private Adapter own;

  @BeforeAll
  static void startDaemons() throws IOException {
    relay = new Relay();
    survivor = Host.networked(TIMEOUT).launch();
    neighbour = Host.networked(TIMEOUT, "fabric_alias 127.0.0.1:" + relay.port()).launch();
    relay.leadTo(neighbour.daemonPort());
  }

  @AfterAll
  static void stopDaemons() throws IOException {
    try (Relay first = relay;
        Host second = survivor) {
      neighbour.close();
    }
  }

  /** Afterwards the survivor must still serve, and hold no more than it did, and one link. */
  @BeforeEach
  void watchTheSurvivor() throws IOException {
    Holdings idle = Holdings.of(survivor.ready().process().pid());
    Holdings before = new Holdings(idle.descriptors() + 1, idle.sharedMappings());
    closeLater(
        () -> {
          try (Adapter adapter = Adapter.open(survivor.options())) {
            assertWorks(connect(adapter, PLAIN, adapter, PLAIN));
          }
          before.awaitNoMoreIn(survivor.process().pid());
          survivor.assertNoInternalError();
          neighbour.assertNoInternalError();
        });
    own = open(survivor);
  }

  @ParameterizedTest(name = "on the same daemon: {0}")
  @ValueSource(booleans = {true, false})
  void aPausedClientLosesNothingAndAKilledOneIsReportedAndFreed(boolean sameDaemon)
      throws Exception {
    Host host = sameDaemon ? survivor : neighbour;
    Region target = own.allocate(EchoProgram.REGION_BYTES + 128);
    Adapter besideIt = open(host);
    Pair bystander = connect(own, PLAIN, besideIt, PLAIN);
    Holdings without = Holdings.of(host.process().pid());
    Program program = closeLater(EchoProgram.start(host, 7000));
    Address address = Address.parse(program.awaitErr("listening on (\\S+)"));
    Endpoint echo = own.connect(address, PATIENCE);
    echo.post(Collections.nCopies(100, request.receive(0)));

    program.signal("STOP");
    echo.postRead(0, target, 64, 8, RemoteRegion.fromBytes(echo.peerPrivateData()), 0);
    for (int i = 1; i <= 100; i++) {
      echo.post(request.send(i).immediate(i));
    }
    Endpoint flooded =
        own.startConnect(
            address,
            PATIENCE,
            PLAIN.privateData(
                target.grant(64, EchoProgram.REGION_BYTES, Access.WRITE).handle().toBytes()));
    seen(echo).successes(1);
    Contents.assertAll(target.buffer(64, 8), 1);
    assertWorks(bystander);
    program.signal("CONT");
    List<Entry> entries = seen(echo).next(200);
    assertThat(receives(entries))
        .extracting(Entry::immediate)
        .isEqualTo(IntStream.rangeClosed(1, 100).boxed().toList());

    ids(5).forEach(id -> flooded.post(request.receive(id)));
    ids(5).forEach(id -> flooded.postSend(id, EMPTY));
    Contents.awaitByte(target.buffer(), 64 + EchoProgram.REGION_BYTES - 1, 1);
    assertThat(Holdings.of(host.process().pid()).sharedMappings())
        .isGreaterThan(without.sharedMappings());
    program.signal("KILL");

    for (Endpoint endpoint : List.of(echo, flooded)) {
      assertEnds(
          endpoint, Reason.LOST, ErrorCode.PEER_LOST, "exited or was killed", "connect again");
    }
    assertEachEndedOnce(receives(seen(flooded).entries), 5);
    assertEachEndedOnce(outbound(seen(flooded).entries), 5);
    Contents.assertOnlyTouched(target, 64, EchoProgram.REGION_BYTES);
    without.awaitNoMoreIn(host.process().pid());
    assertWorks(bystander);
    assertThat(besideIt.listen(7000).address()).isEqualTo(address);
  }

  @Test
  @Tag("slow")
  void aKilledDaemonEndsEveryRequestAndWaitOnBothSidesAndAfterARestartProgramsGoOn()
      throws Exception {
    Host victim = closeLater(Host.networked().launch());
    Adapter doomed = open(victim);
    CompletionQueue shared = doomed.createCompletionQueue(4);
    ReceiveQueue receives = doomed.createReceiveQueue(3, shared);
    ids(3).forEach(id -> receives.post(request.receive(id)));
    Endpoint onShared = connect(own, PLAIN, doomed, PLAIN.receives(receives)).server();
    Endpoint full = connect(doomed, PLAIN.sendDepth(1), own, PLAIN).client();
    full.postSend(0, EMPTY);
    CompletionQueue empty = doomed.createCompletionQueue(1);
    Listener listener = doomed.listen(0);
    Address deaf = own.listen(0).address();
    List<Background<Object>> waits =
        Stream.<Runnable>of(
                () -> full.postSend(1, EMPTY),
                () -> empty.take(seen(empty), FOR_EVER),
                () -> listener.accept(FOR_EVER),
                () -> doomed.connect(deaf, FOR_EVER))
            .map(wait -> Background.run(wait).asleep())
            .toList();
    Pair pair = connect(own, PLAIN, doomed, PLAIN);
    Traffic there = new Traffic(own, pair.client(), doomed);
    Endpoint outgoing = connect(doomed, PLAIN, own, PLAIN).client();
    Traffic back = new Traffic(doomed, outgoing, own);

    victim.process().signal("KILL");

    assertEnds(
        pair.client(),
        Reason.LOST,
        ErrorCode.PEER_LOST,
        "127.0.0.1:" + victim.daemonPort(),
        "connect again");
    there.assertEndedWith(ErrorCode.PEER_LOST, seen(pair.client()).entries);
    assertEnds(
        outgoing,
        Reason.LOST,
        ErrorCode.DAEMON_LOST,
        victim.socket.toString(),
        "open a new adapter");
    back.assertEndedWith(ErrorCode.DAEMON_LOST, seen(outgoing).entries);
    waits.forEach(wait -> assertFails(ErrorCode.DAEMON_LOST, wait::result, "open a new adapter"));
    assertEnds(onShared, Reason.LOST, ErrorCode.DAEMON_LOST);
    assertEachEndedOnce(seen(shared).next(3), 3);
    assertFails(ErrorCode.DAEMON_LOST, () -> shared.poll(seen(shared)));
    assertFails(ErrorCode.DAEMON_LOST, () -> doomed.allocate(1));
    assertFails(ErrorCode.NO_DAEMON, () -> open(victim), victim.socket.toString(), "mpxyd -P");

    Adapter fresh = open(victim.launch());
    Contents.assertAll(back.source.buffer(), 1);
    doomed.close();
    pair = connect(fresh, PLAIN, own, PLAIN);
    assertWorks(pair);

    pair.client().post(request.receive(0));
    victim.process().signal("TERM");
    assertEnds(pair.server(), Reason.LOST, ErrorCode.PEER_LOST, "daemon was stopped", "start it");
    assertThat(seen(pair.client()).restOf(pair.client()))
        .extracting(Entry::status)
        .containsExactly(Status.FLUSHED);
    assertEnds(
        pair.client(),
        Reason.LOST,
        ErrorCode.DAEMON_LOST,
        "daemon was stopped",
        "open a new adapter");
  }

  @Test
  @Tag("slow")
  void aStoppedDaemonIsGivenUpByItsPeerAndItsClientAndEachRequestStillEndsOnce() throws Exception {
    Adapter patient = open(neighbour);
    Adapter hasty = closeLater(Adapter.open(neighbour.options().timeout(Duration.ofMillis(2500))));
    Endpoint towards = connect(own, PLAIN, patient, PLAIN).client();
    Endpoint from = connect(hasty, PLAIN, own, PLAIN).client();
    Pair inside = connect(patient, PLAIN, patient, PLAIN);
    Endpoint watching = connect(hasty, PLAIN, patient, PLAIN).server();
    Address deaf = patient.listen(0).address();
    Traffic there = new Traffic(own, towards, patient);
    Traffic back = new Traffic(hasty, from, own);

    try (AutoCloseable paused = pause(neighbour)) {
      inside.server().post(request.receive(0));
      inside.client().post(request.send(0));
      Background<?> connecting = Background.call(() -> patient.connect(deaf, MOMENT));
      assertFails(
          ErrorCode.DAEMON_LOST, hasty::createZone, "did not answer in time", "not stopped");
      assertFails(ErrorCode.TIMED_OUT, connecting::result, "not stopped");
      assertEnds(towards, Reason.LOST, ErrorCode.PEER_LOST, "fell silent", "fabric_timeout_ms");
    }

    // The daemon now flushes the client that gave it up, in rings that the client still reads.
    assertEnds(watching, Reason.LOST, ErrorCode.PEER_LOST);
    there.assertEndedWith(ErrorCode.PEER_LOST, seen(towards).entries);
    back.assertEndedWith(ErrorCode.DAEMON_LOST, seen(from).restOf(from));
    seen(inside.client()).successes(1);
    seen(inside.server()).successes(1);
    assertWorks(connect(own, PLAIN, patient, PLAIN));
  }

  @Test
  void aPostFailsEvenIfOtherEndpointsFillItsCompletionQueueOnlyOnceItSleeps() throws Exception {
    CompletionQueue queue = own.createCompletionQueue(1);
    Region landed = own.allocate(3);
    RemoteRegion handle = landed.grant(Access.WRITE).handle();
    List<Endpoint> endpoints = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      endpoints.add(connect(own, PLAIN.sendDepth(1).completions(queue), own, PLAIN).client());
      queue.await(seen(queue), MOMENT);
    }
    for (int i = 0; i < 3; i++) {
      endpoints.get(i).post(request.write(i, handle, i).inline(new byte[] {1}, 0, 1));
      Contents.awaitByte(landed.buffer(), i, 1);
    }
    assertWorks(connect(own, PLAIN, own, PLAIN));

    Background<Object> posting;
    try (AutoCloseable paused = pause(survivor)) {
      posting =
          Background.run(
                  () -> {
                    queue.take(seen(queue), PATIENCE);
                    endpoints.get(2).post(request.send(3));
                  })
              .asleep();
    }

    assertFails(ErrorCode.UNPOLLED_COMPLETIONS, posting::result);
    assertThat(seen(queue).successes(3)).isEqualTo(ids(3));
  }

  @ParameterizedTest(name = "silently: {0}")
  @ValueSource(booleans = {false, true})
  void aLinkThatStaysDownEndsItsConnectionsOnBothSidesAndTheNextConnectMakesANewOne(
      boolean silently) throws Exception {
    Host dialler = closeLater(Host.networked(TIMEOUT).embed());
    Adapter near = open(dialler);
    // It may not dial back, which would go round the relay.
    Relay only = closeLater(new Relay());
    Host dialled =
        closeLater(
            Host.networked(
                    TIMEOUT, "fabric_alias 127.0.0.1:" + only.port(), "fabric_peers 127.0.0.1:1")
                .embed());
    only.leadTo(dialled.daemonPort());
    Adapter far = open(dialled);
    Listener listener = far.listen(0);
    Address relayed = only.addressOf(listener);
    Pair pair = connect(near, PLAIN, relayed, listener, PLAIN);
    Pair bystander = connect(own, PLAIN, far, PLAIN);
    Traffic traffic = new Traffic(near, pair.client(), far);

    if (silently) {
      only.fallSilent();
    } else {
      only.refuse();
    }

    for (Endpoint endpoint : List.of(pair.client(), pair.server())) {
      assertEnds(
          endpoint,
          Reason.LOST,
          ErrorCode.PEER_LOST,
          silently ? "fell silent" : "was lost",
          "fabric_timeout_ms",
          "connect again");
    }
    traffic.assertEndedWith(ErrorCode.PEER_LOST, seen(pair.client()).entries);
    assertWorks(bystander);
    only.cut();
    assertWorks(connect(near, PLAIN, relayed, listener, PLAIN));
  }

  @Test
  void aDaemonReachedByAnAddressThatIsNotItsOwnIsRefused() throws IOException {
    Listener listener = open(neighbour).listen(0);
    Relay unlisted = closeLater(new Relay()).leadTo(neighbour.daemonPort());

    assertFails(
        ErrorCode.AUTHENTICATION_FAILED,
        () -> own.connect(unlisted.addressOf(listener), PATIENCE),
        "does not know that address",
        "fabric_alias");

    assertThat(listener.awaitRequest(Duration.ZERO)).isEmpty();
    neighbour.process().awaitErr("which is not ours");
  }

  @Test
  void daemonsWithDifferentKeysRefuseEachOtherWhicheverDials() throws Exception {
    Adapter stranger = open(closeLater(Host.networked().withOwnKey().embed()));

    for (List<Adapter> way : List.of(List.of(own, stranger), List.of(stranger, own))) {
      Listener listener = way.get(1).listen(0);
      assertFails(
          ErrorCode.AUTHENTICATION_FAILED,
          () -> way.get(0).connect(listener.address(), PATIENCE),
          "different cluster keys",
          "fabric_key_file");
      assertThat(listener.awaitRequest(Duration.ZERO)).isEmpty();
    }
  }

  @Test
  void aHostThatRefusesIsSilentOrRunsSomethingElseIsNamedWithWhatToCheck() throws IOException {
    Listener any = own.listen(0);
    Socket unserved = closeLater(new Socket());
    unserved.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    Relay silent = closeLater(new Relay());
    Relay web = closeLater(new Relay());
    web.answerWith("HTTP/1.1 400 Bad Request\r\n\r\n");

    assertFails(
        ErrorCode.UNREACHABLE,
        () -> own.connect(Address.parse("127.0.0.1:" + unserved.getLocalPort() + "/1"), FOR_EVER),
        "127.0.0.1:" + unserved.getLocalPort(),
        "fabric_listen");
    assertFails(
        ErrorCode.TIMED_OUT,
        () -> own.connect(silent.addressOf(any), MOMENT),
        "did not answer in time",
        "check the address");
    assertThat(
            assertFails(
                ErrorCode.UNREACHABLE,
                () -> own.connect(web.addressOf(any), FOR_EVER),
                "not an mpxyd daemon",
                "daemon port"))
        .hasMessageNotContaining("HTTP");
  }

  @Test
  void aMissingDaemonListenerOrFabricIsNamedWithItsRemedy() throws Exception {
    Host localOnly = closeLater(Host.configured());
    Address nobody = Address.parse("127.0.0.1:%d/9".formatted(neighbour.daemonPort()));

    assertFails(
        ErrorCode.NO_DAEMON,
        () -> open(localOnly),
        localOnly.socket.toString(),
        "mpxyd -P",
        "MPXYD_SOCKET");
    assertFails(
        ErrorCode.NO_LISTENER,
        () -> own.connect(nobody, FOR_EVER),
        "nobody listens on port 9",
        "check the port");
    Adapter isolated = open(localOnly.embed());
    assertFails(
        ErrorCode.NOT_PERMITTED,
        () -> isolated.connect(nobody, FOR_EVER),
        "local clients only",
        "fabric_listen");
  }

  @Test
  void aBadKeyOrASmallReceiveEndsOnlyThatConnection() {
    Adapter far = open(neighbour);
    Pair bystander = connect(own, PLAIN, far, PLAIN);
    Pair denied = connect(own, PLAIN, far, PLAIN);
    Pair small = connect(own, PLAIN, far, PLAIN);
    Region source = Contents.scrambled(own, 8);
    Region target = far.allocate(8);

    denied.client().postWrite(0, source, 0, 8, target.grant(Access.READ).handle(), 0);
    small.server().postReceive(0, target, 0, 7);
    small.client().postSend(0, source, 0, 8);

    assertEnds(denied.client(), Reason.ABORTED, ErrorCode.REMOTE_ACCESS_DENIED, "open grant");
    assertEnds(small.client(), Reason.ABORTED, ErrorCode.RECEIVE_TOO_SMALL, "post larger");
    Contents.assertAll(target.buffer(), 0);
    assertWorks(bystander);
  }

  @Test
  void aStrangersBytesOnTheLinkPortEndOnlyItsStreamAndAreNotQuoted() throws IOException {
    Pair bystander = connect(own, PLAIN, open(neighbour), PLAIN);
    byte[] noise = new byte[200];
    new Random(6868).nextBytes(noise);
    byte[] unproven =
        ByteBuffer.wrap(noise.clone())
            .putInt(LinkFrames.MAGIC)
            .putShort((short) 1)
            .putShort((short) 1)
            .array();

    for (byte[] bytes : List.of("GET /secret HTTP/1.1\r\n\r\n".getBytes(UTF_8), noise, unproven)) {
      try (Socket stranger = new Socket(InetAddress.getLoopbackAddress(), survivor.daemonPort())) {
        stranger.setSoTimeout((int) PATIENCE.toMillis());
        stranger.getOutputStream().write(bytes);
        assertThat(bytesUntilHangUp(stranger))
            .isLessThanOrEqualTo(
                bytes == unproven ? LinkHello.LAYOUT.size() + LinkProof.LAYOUT.size() : 0);
      }
    }

    survivor.process().awaitErr("a link from 127.0.0.1");
    assertThat(survivor.process().err()).doesNotContain("secret");
    assertWorks(bystander);
  }

  private static int bytesUntilHangUp(Socket socket) throws IOException {
    int count = 0;
    try {
      while (socket.getInputStream().read() >= 0) {
        count++;
      }
      return count;
    } catch (SocketException reset) {
      return count;
    }
  }

  private static AutoCloseable pause(Host host) throws Exception {
    host.process().signal("STOP");
    Path threads = Path.of("/proc/" + host.process().pid(), "task");
    soon()
        .ignoreExceptions()
        .until(
            () -> {
              try (Stream<Path> all = Files.list(threads)) {
                for (Path thread : all.toList()) {
                  if (!Files.readString(thread.resolve("status")).contains("(stopped)")) {
                    return false;
                  }
                }
                return true;
              }
            });
    return () -> host.process().signal("CONT");
  }
}
