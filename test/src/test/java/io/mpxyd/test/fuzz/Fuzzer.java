package io.mpxyd.test.fuzz;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import java.io.IOException;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;

/** Jazzer's way in, for test/fuzz. Jazzer fixes the names of the methods. */
public final class Fuzzer {
  private static String target;

  private Fuzzer() {}

  public static void fuzzerInitialize(String[] arguments) {
    target = arguments[0];
    ((Logger) LoggerFactory.getLogger("io.mpxyd.daemon")).setLevel(Level.OFF);
  }

  public static void fuzzerTestOneInput(byte[] bytes) throws IOException {
    Input input = new Input(bytes);
    switch (target) {
      case "mix" -> ClientFuzz.mix(input);
      case "ring-slots" -> ClientFuzz.ringSlots(input);
      case "staging" -> StagingFuzz.run(input);
      case "numbered" -> NumberedFuzz.run(input);
      case "streams" -> StreamFuzz.run(input);
      case "link-frames" -> PeerFuzz.linkFrames(input);
      case "records" -> RecordFuzz.run(input);
      case "mcm" -> PeerFuzz.mcm(input);
      case "configuration" -> ConfigurationFuzz.run(input, Path.of("").toAbsolutePath());
      default -> throw new IllegalArgumentException("there is no fuzz target " + target);
    }
  }
}
