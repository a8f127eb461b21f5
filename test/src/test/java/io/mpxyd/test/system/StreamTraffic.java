package io.mpxyd.test.system;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.ByteStream;
import io.mpxyd.provider.Listener;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;

/** Checked bytes that a stream echoes between two daemons, whose link is cut meanwhile. */
public final class StreamTraffic {
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final int BYTES = 6 << 20;

  private StreamTraffic() {}

  /** The relay leads to the far daemon. */
  public static void run(Path nearSocket, Path farSocket, Relay relay, int cuts)
      throws IOException {
    byte[] sent = new byte[BYTES];
    new Random(cuts).nextBytes(sent);
    try (Adapter near = Adapter.open(AdapterOptions.defaults().socket(nearSocket));
        Adapter far = Adapter.open(AdapterOptions.defaults().socket(farSocket))) {
      Listener listener = far.listen(0);
      Background<Object> echo = Background.run(() -> echo(ByteStream.accept(listener, PATIENCE)));
      ByteStream stream = ByteStream.connect(near, relay.addressOf(listener), PATIENCE);
      ByteBuffer echoed = ByteBuffer.allocate(BYTES + 1);
      for (int cut = 1; cut <= cuts; cut++) {
        int from = echoed.position();
        int to = (int) ((long) BYTES * cut / cuts);
        relay.cutAfter(from / 7 % 40_000 + 100);
        Background<Integer> writing =
            Background.call(() -> stream.write(ByteBuffer.wrap(sent, from, to - from), PATIENCE));
        while (echoed.position() < to) {
          if (stream.read(echoed, PATIENCE) <= 0) {
            throw new IOException("a stream has stopped after " + echoed.position() + " bytes");
          }
        }
        writing.result();
      }
      stream.shutdownOutput();
      if (stream.read(echoed, PATIENCE) != -1 || !echoed.flip().equals(ByteBuffer.wrap(sent))) {
        throw new IOException("a stream's bytes have changed");
      }
      echo.result();
    }
  }

  private static void echo(ByteStream stream) {
    try (stream) {
      ByteBuffer buffer = ByteBuffer.allocateDirect(100_000);
      while (stream.read(buffer.clear(), PATIENCE) > 0) {
        stream.write(buffer.flip(), PATIENCE);
      }
    }
  }
}
