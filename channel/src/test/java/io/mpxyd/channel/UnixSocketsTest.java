package io.mpxyd.channel;

import static io.mpxyd.channel.Libc.C;
import static io.mpxyd.channel.UnixTransfer.NO_DESCRIPTOR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnixSocketsTest {
  private static final int F_GETFD = 1;

  private final UnixTransfer transfer = new UnixTransfer();
  private final List<Integer> descriptors = new ArrayList<>();
  private Path path;
  private int client;
  private int server;

  @BeforeEach
  void connect(@TempDir Path folder) throws IOException {
    path = folder.resolve("socket");
    int listener = UnixSockets.listen(path, 1);
    client = UnixSockets.connect(path).orElseThrow();
    server = C.accept4(listener, new byte[128], new int[] {128}, UnixSockets.NONBLOCK_CLOEXEC);
    descriptors.addAll(List.of(listener, client, server));
  }

  @AfterEach
  void closeAll() {
    descriptors.forEach(C::close);
  }

  @Test
  void aDescriptorArrivesOnceWithItsBytesAndIsNotInherited() throws IOException {
    SealedMemory.Created sent = SealedMemory.create(4321);
    descriptors.add(sent.descriptor());
    ByteBuffer arrived = ByteBuffer.allocate(8);
    List<Integer> received = new ArrayList<>();

    transfer.send(client, ByteBuffer.wrap(new byte[] {1, 2}), sent.descriptor());
    transfer.send(client, ByteBuffer.wrap(new byte[] {3}), NO_DESCRIPTOR);
    assertThat(transfer.receive(server, arrived, received::add)).isEqualTo(2);
    assertThat(transfer.receive(server, arrived, received::add)).isEqualTo(1);
    assertThat(transfer.receive(server, arrived, received::add)).isZero();

    descriptors.addAll(received);
    assertThat(arrived.array()).startsWith(1, 2, 3, 0);
    assertThat(received).hasSize(1);
    assertThat(C.lseek(received.get(0), 0, 2)).isEqualTo(4321);
    assertThat(descriptors).allMatch(fd -> C.fcntl(fd, F_GETFD, 0) == 1, "closed on exec");
  }

  @Test
  void aFullSocketTakesNothingMoreAndLosesNothing() {
    byte[] bytes = new byte[8 << 20];
    new Random(6868).nextBytes(bytes);
    ByteBuffer source = ByteBuffer.wrap(bytes);
    ByteBuffer target = ByteBuffer.allocate(bytes.length);
    int stalls = 0;

    while (target.hasRemaining()) {
      if (!source.hasRemaining() || transfer.send(client, source, NO_DESCRIPTOR) == 0) {
        stalls += source.hasRemaining() ? 1 : 0;
        assertThat(transfer.receive(server, target, descriptors::add)).isPositive();
      }
    }

    assertThat(stalls).isPositive();
    assertThat(Arrays.mismatch(target.array(), bytes)).isEqualTo(-1);
  }

  @Test
  void afterAHangUpTheLastBytesStillArriveAndThenBothDirectionsSaySo() {
    transfer.send(client, ByteBuffer.allocate(5), NO_DESCRIPTOR);

    UnixSockets.hangUp(client);

    assertThat(transfer.receive(server, ByteBuffer.allocate(8), descriptors::add)).isEqualTo(5);
    assertThat(transfer.receive(server, ByteBuffer.allocate(8), descriptors::add)).isEqualTo(-1);
    assertThat(transfer.send(server, ByteBuffer.allocate(1), NO_DESCRIPTOR)).isEqualTo(-1);
  }

  @Test
  void theKernelSaysWhoConnectedAndAtFirstOnlyTheOwnerMay() throws IOException {
    assertThat(UnixSockets.credentials(server).pid()).isEqualTo(ProcessHandle.current().pid());
    assertThat(UnixSockets.credentials(server).uid()).isEqualTo(SocketPaths.ownUid());
    assertThat((int) Files.getAttribute(path, "unix:mode") & 0777).isEqualTo(0600);
  }

  @Test
  void aFullBacklogDoesNotBlockAndAnOverlongPathIsExplained() throws IOException {
    List<OptionalInt> attempts = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      attempts.add(UnixSockets.connect(path));
      attempts.get(i).ifPresent(descriptors::add);
    }

    assertThat(attempts.get(0)).isPresent();
    assertThat(attempts.get(3)).isEmpty();
    assertThatThrownBy(() -> UnixSockets.connect(path.resolveSibling("x".repeat(108))))
        .hasMessageContaining("choose a shorter one");
  }
}
