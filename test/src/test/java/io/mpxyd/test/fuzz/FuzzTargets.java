package io.mpxyd.test.fuzz;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

/**
 * Jazzer's way in, for test/fuzz. The build leaves this class out and runs {@link SeededFuzzTest},
 * because Jazzer's agent would instrument every later test in the same JVM.
 */
class FuzzTargets {
  @TempDir static Path folder;

  @BeforeAll
  static void silenceTheDaemons() {
    ((Logger) LoggerFactory.getLogger("io.mpxyd.daemon")).setLevel(Level.OFF);
  }

  @FuzzTest
  void mix(byte[] bytes) {
    ClientFuzz.mix(new Input(bytes));
  }

  @FuzzTest
  void ringSlots(byte[] bytes) {
    ClientFuzz.ringSlots(new Input(bytes));
  }

  @FuzzTest
  void linkFrames(byte[] bytes) {
    PeerFuzz.linkFrames(new Input(bytes));
  }

  @FuzzTest
  void mcm(byte[] bytes) {
    PeerFuzz.mcm(new Input(bytes));
  }

  @FuzzTest
  void configuration(byte[] bytes) throws IOException {
    ConfigurationFuzz.run(new Input(bytes), folder);
  }
}
