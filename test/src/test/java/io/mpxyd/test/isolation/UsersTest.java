package io.mpxyd.test.isolation;

import static io.mpxyd.channel.Libc.C;
import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.channel.SocketPaths;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Listener;
import io.mpxyd.test.system.Background;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.RawClient;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What one user cannot do to another. */
class UsersTest extends IsolationTestBase {
  @BeforeEach
  void needRoot() {
    need(SocketPaths.ownUid() == 0, "root");
  }

  @Test
  void theSocketsModeSaysWhoMayAttach() throws Exception {
    start("socket_mode 0600");
    assertThatThrownBy(() -> rawOf(ALICE)).hasRootCauseInstanceOf(IOException.class);
  }

  @Test
  void aUserAtALimitLeavesOthersTheirOwn() throws Exception {
    start("socket_mode 0666", "limit_listeners 1", "limit_clients 1");
    RawClient alice = rawOf(ALICE).open();
    alice.call(listen(0));

    assertThat(alice.statusOf(listen(0))).isEqualTo(MixStatus.ENOMEM);
    assertThat(rawOf(ALICE).awaitHangUp()).contains("limit_clients");
    rawOf(BOB).open().call(listen(0));
  }

  @Test
  void aPortIsItsUsersWhileItListensAndWhileItRestarts() throws Exception {
    start("socket_mode 0666");
    RawClient alice = rawOf(ALICE).open();
    RawClient bob = rawOf(BOB).open();
    int picked = MixListen.SID.get(bob.call(listen(0)));
    int port = picked + 1;
    alice.call(listen(port));

    assertThat(bob.statusOf(listen(port))).isEqualTo(MixStatus.EADDRINUSE);
    assertThat(bob.statusOf(Mix.message(MixOp.LISTEN_FREE, port))).isEqualTo(MixStatus.EINVAL);

    alice.send(Mix.message(MixOp.IA_OPEN));
    alice.awaitHangUp();
    assertThat(bob.statusOf(listen(port))).isEqualTo(MixStatus.EADDRINUSE);
    assertThat(bob.explanation).contains("kept for the user who last listened");
    assertThat(MixListen.SID.get(bob.call(listen(0)))).isEqualTo(port + 1);
    rawOf(ALICE).open().call(listen(port));
  }

  @Test
  void ofManyPortsThatAUserHasClosedTheLatestAreKept() throws Exception {
    start("socket_mode 0666");
    RawClient alice = rawOf(ALICE).open();
    RawClient bob = rawOf(BOB).open();

    for (int port = 1; port <= 1025; port++) {
      alice.call(listen(port));
      alice.call(Mix.message(MixOp.LISTEN_FREE, port));
    }

    assertThat(bob.statusOf(listen(1025))).isEqualTo(MixStatus.EADDRINUSE);
    bob.call(listen(1));
  }

  @Test
  void aListenerLearnsItsPeersUserOnEitherFabric() throws Exception {
    start("socket_mode 0666");
    Listener here = good.listen(0);
    Listener there = open(closeLater(Host.networked().embed())).listen(0);

    closeLater(new Intruder(rawOf(ALICE).open())).dial(Address.local(here.address().port()));
    closeLater(new Intruder(rawOf(BOB).open())).dial(there.address());

    assertThat(here.awaitRequest(PATIENCE).orElseThrow().peerUid()).isEqualTo(ALICE);
    assertThat(there.awaitRequest(PATIENCE).orElseThrow().peerUid()).isEqualTo(BOB);
  }

  @Test
  void aUserWhoseDescriptorsWillNotCloseTiesUpFourThreadsAndDelaysOnlyItself() throws Exception {
    start("socket_mode 0666");
    ServerSocket silent = silentPort();
    RawClient patient = rawOf(ALICE).open();
    for (int i = 0; i < 6; i++) {
      BadDescriptors.passLingering(rawOf(ALICE), silent);
    }
    RawClient surplus = rawOf(ALICE);
    BadDescriptors.passSurplus(surplus);
    surplus.awaitHangUp();
    patient.send(Mix.message(MixOp.PZ_CREATE));
    Background<ByteBuffer> answer = Background.call(() -> patient.next().orElseThrow());

    // More descriptors than one user may have waiting, so those of others must be getting closed.
    for (int i = 0; i < 200; i++) {
      good.allocate(1).close();
    }
    soon().until(() -> BadDescriptors.threadsStuckClosing() == 4);
    assertThat(answer.isDone()).isFalse();

    silent.close();
    assertThat(MixHdr.STATUS.get(answer.result())).isEqualTo(MixStatus.SUCCESS);
  }

  @Test
  void socketsThatEndWithLingeringOnesUnreadDoNotPileUp() throws Exception {
    start("socket_mode 0666");
    ServerSocket silent = silentPort();
    for (int i = 0; i < 4; i++) {
      BadDescriptors.passLingering(rawOf(ALICE), silent);
    }
    RawClient surplus = rawOf(ALICE);
    BadDescriptors.passSurplus(surplus);
    surplus.awaitHangUp();
    long before = openDescriptors();

    // The daemon no longer reads from this user, so what it passes stays in its sockets.
    for (int i = 0; i < 30; i++) {
      try (RawClient brief = connectAs(ALICE)) {
        int lingering = BadDescriptors.lingering(silent);
        brief.write(ByteBuffer.allocate(1), lingering);
        C.close(lingering);
      }
    }

    soon()
        .until(
            () -> {
              connectAs(ALICE).close();
              return openDescriptors() <= before + 2;
            });
  }

  private static long openDescriptors() throws IOException {
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
      return descriptors.count();
    }
  }
}
