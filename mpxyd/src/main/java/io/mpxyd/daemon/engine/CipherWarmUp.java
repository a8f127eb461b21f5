package io.mpxyd.daemon.engine;

import io.mpxyd.daemon.engine.linux.Affinity;
import io.mpxyd.protocol.link.Noise;
import io.mpxyd.protocol.link.RecordCipher;
import java.io.IOException;
import java.security.Security;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The JDK's cipher uses the processor's AES instructions only once it has been compiled, after
 * thousands of records, and is fifty times slower until then. Short records get it there soonest.
 */
final class CipherWarmUp {
  private static final AtomicBoolean STARTED = new AtomicBoolean();
  private static final int RECORDS = 30_000;
  private static final int LONGEST_SHORT_BYTES = 100;

  /** Code that is compiled without having seen a long record is thrown away at the first. */
  private static final int RECORDS_PER_LONG_ONE = 2000;

  private CipherWarmUp() {}

  /** Loads the classes and their files at once, and leaves the rest to a thread. Once in a JVM. */
  static void start() throws IOException {
    if (Security.getProviders("KeyAgreement.X25519") == null) {
      throw new IOException(
          "fabric_listen: this Java lacks X25519, which links need. Use a whole runtime, or add the"
              + " module jdk.crypto.ec to it");
    }
    if (STARTED.getAndSet(true)) {
      return;
    }
    byte[] blank = new byte[Noise.MESSAGE_BYTES];
    SplittableRandom random = new SplittableRandom();
    Noise dialler = new Noise(blank, blank, blank);
    Noise listener = new Noise(blank, blank, blank);
    listener.read(dialler.write(random));
    dialler.read(listener.write(random));
    RecordCipher sending = dialler.split(true).sending();
    RecordCipher receiving = listener.split(false).receiving();
    Affinity.helper("mpxyd-warm-up", () -> practise(sending, receiving)).start();
  }

  private static void practise(RecordCipher sending, RecordCipher receiving) {
    byte[] text = new byte[RecordCipher.MAX_TEXT_BYTES];
    byte[] wire = new byte[2 * text.length];
    for (int i = 1; i <= RECORDS; i++) {
      int bytes =
          i % RECORDS_PER_LONG_ONE == 0 ? RecordCipher.MAX_TEXT_BYTES : 1 + i % LONGEST_SHORT_BYTES;
      sending.seal(text, 0, bytes, wire, 0);
      receiving.open(wire, 0, text);
    }
  }
}
