package io.mpxyd.test.system;

import static io.mpxyd.channel.Libc.C;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.UnixSockets;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.mix.MixText;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Speaks MIX without the library, and so can get it wrong. */
public final class RawClient implements AutoCloseable {
  private final int socket;
  private final UnixTransfer transfer = new UnixTransfer();
  private final ByteBuffer inbox = ByteBuffer.allocate(4 * Mix.MAX_MESSAGE_BYTES).flip();
  private final List<Integer> descriptors = new ArrayList<>();

  /** What the daemon's last ERROR_TEXT said. */
  public String explanation = "";

  public RawClient(Host host) throws IOException {
    socket = UnixSockets.connect(host.socket).orElseThrow();
  }

  public static ByteBuffer hello(int leastVersion, int mostVersion) {
    ByteBuffer hello = Mix.message(MixOp.HELLO);
    MixHello.MIN_VER.put(hello, leastVersion);
    MixHello.MAX_VER.put(hello, mostVersion);
    MixHello.CAPABILITIES.put(hello, Mix.CAN_USE_RINGS | Mix.CAN_PICK_PORT);
    return hello;
  }

  public RawClient open() {
    call(hello(Mix.VERSION, Mix.VERSION));
    call(Mix.message(MixOp.IA_OPEN));
    return this;
  }

  public int descriptor() {
    return socket;
  }

  /** Once DOORBELL_OPEN has been answered. */
  public int doorbell() {
    return descriptors.get(0);
  }

  public void send(ByteBuffer message) {
    write(Mix.framed(message), UnixTransfer.NO_DESCRIPTOR);
  }

  public void write(ByteBuffer bytes, int descriptor) {
    int length = bytes.remaining();
    assertThat(transfer.send(socket, bytes, descriptor)).isEqualTo(length);
  }

  /** The response, which must be a success. */
  public ByteBuffer call(ByteBuffer request) {
    send(request);
    ByteBuffer response = next().orElseThrow(() -> new AssertionError(explanation));
    assertThat(MixHdr.STATUS.get(response)).as(explanation).isEqualTo(MixStatus.SUCCESS);
    return response;
  }

  public int statusOf(ByteBuffer request) {
    send(request);
    return MixHdr.STATUS.get(next().orElseThrow());
  }

  /** Offers a descriptor and closes it. Returns the REGION_READY. */
  public ByteBuffer map(int descriptor, long size) {
    ByteBuffer request = Mix.message(MixOp.REGION_MAP);
    MixRegion.SIZE.put(request, size);
    write(Mix.framed(request), descriptor);
    C.close(descriptor);
    next().orElseThrow();
    return next().orElseThrow();
  }

  /** The next message that is no ERROR_TEXT; empty once the daemon has hung up. */
  public Optional<ByteBuffer> next() {
    long deadline = System.nanoTime() + SystemTestBase.PATIENCE.toNanos();
    while (System.nanoTime() - deadline < 0) {
      Optional<ByteBuffer> message = Mix.unframe(inbox);
      if (message.isEmpty()) {
        UnixSockets.awaitReadable(socket, 100);
        int received = transfer.receive(socket, inbox.compact(), descriptors::add);
        inbox.flip();
        if (received < 0) {
          return message;
        }
      } else if (MixHdr.OP.get(message.get()) == MixOp.ERROR_TEXT.code) {
        explanation = MixText.TEXT.get(message.get(), 0);
      } else {
        return message;
      }
    }
    throw new AssertionError("the daemon neither answered nor hung up");
  }

  /** Reads to the end, and returns the daemon's last words. */
  public String awaitHangUp() {
    while (next().isPresent()) {
      explanation = "";
    }
    return explanation;
  }

  @Override
  public void close() {
    descriptors.forEach(C::close);
    C.close(socket);
  }
}
