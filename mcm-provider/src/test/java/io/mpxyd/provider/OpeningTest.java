package io.mpxyd.provider;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.mix.MixText;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What open says when the socket leads to something other than a working daemon. */
@Timeout(60)
class OpeningTest {
  private Path path;
  private ServerSocketChannel listener;

  @BeforeEach
  void listen(@TempDir Path folder) throws IOException {
    path = folder.resolve("socket");
    listener =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(path));
  }

  @AfterEach
  void stopListening() throws IOException {
    listener.close();
  }

  @Test
  void aDaemonThatNeverAnswersIsGivenUp() {
    assertIs(open(Duration.ofMillis(50)), ErrorCode.DAEMON_LOST, "did not answer in time");
  }

  @Test
  void anInterruptEndsTheWait() {
    Thread.currentThread().interrupt();

    ProxyException failure = open(Duration.ofDays(1));

    assertThat(Thread.interrupted()).isTrue();
    assertIs(failure, ErrorCode.INTERRUPTED, "interrupted");
  }

  @Test
  void aRefusedVersionIsPassedOnAsPrintableText() throws IOException {
    ByteBuffer refusal = Mix.message(MixOp.ERROR_TEXT);
    MixHdr.STATUS.put(refusal, MixStatus.EAFNOSUPPORT);
    MixText.TEXT.put(refusal, 0, "5 to 5, and the daemon 6 to 7\033[2J");

    ProxyException failure = openAgainst(Mix.framed(refusal));

    assertIs(failure, ErrorCode.UNSUPPORTED, "5 to 5, and the daemon 6 to 7");
    assertThat(failure).hasMessageNotContaining("\033");
  }

  @Test
  void aDaemonWithoutRingsAnotherProgramAndAHangUpAreEachNamed() throws IOException {
    assertIs(
        openAgainst(Mix.framed(Mix.response(MixOp.HELLO, MixHello.LAYOUT))),
        ErrorCode.UNSUPPORTED,
        "upgrade it");
    assertIs(
        openAgainst(UTF_8.encode("HTTP/1.1 400 Bad Request")),
        ErrorCode.PROTOCOL_ERROR,
        "not a daemon that we can use");
    assertIs(openAgainst(ByteBuffer.allocate(0)), ErrorCode.DAEMON_LOST, "has gone");
  }

  private ProxyException open(Duration timeout) {
    return catchThrowableOfType(
        ProxyException.class,
        () -> Adapter.open(AdapterOptions.defaults().socket(path).timeout(timeout)));
  }

  private ProxyException openAgainst(ByteBuffer answer) throws IOException {
    CompletableFuture<ProxyException> outcome =
        CompletableFuture.supplyAsync(() -> open(Duration.ofSeconds(30)));
    try (SocketChannel socket = listener.accept()) {
      socket.read(ByteBuffer.allocate(Mix.MAX_MESSAGE_BYTES));
      socket.write(answer);
    }
    return outcome.join();
  }

  private static void assertIs(ProxyException failure, ErrorCode code, String words) {
    assertThat(failure).hasMessageContaining(words);
    assertThat(failure.code()).isEqualTo(code);
  }
}
