package io.mpxyd.provider;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.mpxyd.channel.WorkSlot;
import io.mpxyd.protocol.mcm.Opcode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class ValuesTest {
  private static final RemoteRegion REMOTE = new RemoteRegion(0x0102030405060708L, 0x890a0b0c, 16);

  private final Request request = new Request();

  @Test
  void aHandleHasOneEncodingWhateverTheBuffersOrder() {
    byte[] bytes = REMOTE.toBytes();
    ByteBuffer buffer =
        ByteBuffer.allocate(22).order(ByteOrder.LITTLE_ENDIAN).put(1, bytes).position(1);

    assertThat(bytes).asHexString().isEqualTo("0102030405060708890A0B0C0000000000000010");
    assertThat(RemoteRegion.readFrom(buffer)).isEqualTo(REMOTE);
    assertThat(buffer.position()).isEqualTo(21);
    assertInvalid(() -> RemoteRegion.fromBytes(new byte[19]), "only 19");
  }

  @Test
  void optionsAreCopiedAndChecked() {
    byte[] data = {1};
    EndpointOptions options =
        EndpointOptions.defaults()
            .privateData(data)
            .sendDepth(65536)
            .attachment("a")
            .singleThreaded()
            .receiveDepth(1);
    data[0] = 2;

    assertThat(options.privateData).containsExactly(1);
    assertThat(
            List.of(
                options.sendDepth,
                options.receiveDepth,
                options.attachment,
                options.singleThreaded))
        .isEqualTo(List.of(65536, 1, "a", true));
    assertThat(EndpointOptions.defaults().sendDepth).isEqualTo(256);
    assertInvalid(() -> options.sendDepth(0), "send depth is 0");
    assertInvalid(() -> options.receiveDepth(65537), "from 1 to 65536");
    assertInvalid(() -> options.privateData(new byte[65]), "from 0 to 64");
    assertInvalid(() -> ListenOptions.defaults().backlog(0), "backlog");
  }

  @Test
  void aRequestRefusesWhatItsOperationCannotCarry() {
    assertInvalid(() -> request.receive(0).unsignalled(), "always has a completion");
    assertInvalid(() -> request.receive(0).immediate(1), "only a send or a write");
    assertInvalid(
        () -> request.read(0, REMOTE, 0).inline(new byte[1], 0, 1), "only a send or a write");
    assertInvalid(() -> request.send(0).inline(new byte[257], 0, 257), "send from a region");
    assertInvalid(() -> request.send(0).inline(new byte[1], 1, 1), "do not fit in the array");
    assertInvalid(
        () -> request.send(0).inline(new byte[1], 0, 1).inline(new byte[1], 0, 1), "only data");
    assertInvalid(() -> request.write(0, REMOTE, 10).inline(new byte[7], 0, 7), "6 bytes left");
    assertInvalid(() -> request.fetchAndAdd(0, REMOTE, 9, 1), "remote region");
  }

  @Test
  void namingAnOperationClearsTheLastOne() {
    request.write(1, REMOTE, 15).inline(new byte[1], 0, 1).immediate(5).unsignalled();

    request.send(2).inline(new byte[256], 0, 256);

    assertThat(List.of(request.id, request.length, request.head))
        .isEqualTo(List.of(2L, 256, WorkSlot.head(Opcode.SEND, WorkSlot.SIGNALLED, 0, 0)));
  }

  @Test
  void noTimeOutOverflows() {
    for (Duration endless :
        List.of(
            Duration.ofSeconds(Long.MAX_VALUE),
            Duration.ofNanos(Long.MAX_VALUE),
            Duration.ofSeconds((1L << 30) - 1))) {
      assertThat(Deadlines.nanos(endless)).isGreaterThan(Duration.ofDays(10_000).toNanos());
      assertThat(Deadlines.millis(Deadlines.nanos(endless))).isEqualTo(0xffff_ffffL);
    }
    assertThat(Deadlines.millis(Deadlines.nanos(Duration.ofSeconds(Long.MIN_VALUE)))).isEqualTo(1);
  }

  private static void assertInvalid(ThrowingCallable call, String words) {
    ProxyException failure = catchThrowableOfType(ProxyException.class, call);
    assertThat(failure).hasMessageContaining(words);
    assertThat(failure.code()).isEqualTo(ErrorCode.INVALID_ARGUMENT);
  }
}
