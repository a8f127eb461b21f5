package io.mpxyd.daemon.engine.linux;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.memory.Spans;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TcpStreamTest {
  private static final int BYTES = 1_200_000;

  /** A Unix socket takes the same calls, and is full sooner. */
  @ParameterizedTest(name = "calls of {0} bytes, {1} spans, on the heap: {2}")
  @CsvSource({"7001,1,true", "7001,1,false", "7001,3,false", "7001,400,false", "6000,400,false"})
  @Timeout(30)
  void aWriteThatIsCutIntoCallsArrivesWhole(
      int callBytes, int spanCount, boolean onHeap, @TempDir Path folder) throws Exception {
    byte[] text = new byte[BYTES];
    new Random(6868).nextBytes(text);
    Memory memory = onHeap ? Memory.onHeap(new byte[BYTES]) : Memory.allocate(BYTES);
    Spans spans = new Spans(spanCount);
    for (int length = BYTES / spanCount, at = BYTES - length; at >= 0; at -= length) {
      memory.window(0).put(at, text, spans.bytes(), length);
      spans.add(memory, at, length);
    }
    Path path = folder.resolve("socket");
    ByteBuffer arrived = ByteBuffer.allocate(BYTES);
    int writes = 0;

    try (Poller poller = new Poller();
        ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      listener.bind(UnixDomainSocketAddress.of(path));
      TcpStream stream = new TcpStream(poller, UnixSockets.connect(path).orElseThrow(), callBytes);
      try (SocketChannel reader = listener.accept()) {
        for (; spans.bytes() > 0; writes++) {
          spans.consume(stream.write(spans));
          while (arrived.position() < BYTES - spans.bytes()) {
            reader.read(arrived);
          }
        }
      } finally {
        stream.close();
      }
    }

    assertThat(arrived.array()).isEqualTo(text);
    assertThat(writes)
        .as("writes, each until the socket is full")
        .isLessThan(BYTES / callBytes / 2);
  }
}
