package io.mpxyd.test.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

/** Gives each fuzz target the same few hundred random inputs in every build. */
class SeededFuzzTest {
  private static final int RUNS = Integer.getInteger("fuzz.runs", 300);

  @TempDir Path folder;
  private final Logger log = (Logger) LoggerFactory.getLogger("io.mpxyd.daemon");
  private final Level level = log.getLevel();

  private interface Target {
    void run(Input input) throws IOException;
  }

  @BeforeEach
  void silenceTheDaemons() {
    log.setLevel(Level.OFF);
  }

  @AfterEach
  void restoreTheLog() {
    log.setLevel(level);
  }

  @Test
  void noMixMessageHarmsTheDaemonOrABystander() {
    run(ClientFuzz::mix, 300);
  }

  @Test
  void noRingSlotHarmsTheDaemonOrABystander() {
    run(ClientFuzz::ringSlots, 300);
  }

  @Test
  @Tag("slow")
  void noCopierBringsAPeerAFalseSuccessOrAnotherZonesBytes() {
    run(StagingFuzz::run, 1000);
  }

  @Test
  @Tag("slow")
  void noNumberedPairHarmsTheDaemonOrABystander() {
    run(NumberedFuzz::run, 1000);
  }

  @Test
  @Tag("slow")
  void noStreamHarmsTheDaemonOrABystander() {
    AtomicLong crossed = new AtomicLong();
    run(input -> crossed.addAndGet(StreamFuzz.run(input)), 500);
    assertThat(crossed).hasValueGreaterThan(1000L * RUNS);
  }

  @Test
  @Tag("slow")
  void noLinkFrameHarmsTheDaemonOrABystander() {
    run(PeerFuzz::linkFrames, 300);
  }

  @Test
  @Tag("slow")
  void noMeddlingWithRecordsCostsARequestOrLandsAWrongByte() {
    AtomicLong badRecords = new AtomicLong();
    run(input -> badRecords.addAndGet(RecordFuzz.run(input)), 24);
    assertThat(badRecords).hasValueGreaterThan(RUNS / 4);
  }

  @Test
  @Tag("slow")
  void noCmMessageHarmsTheDaemonOrABystander() {
    run(PeerFuzz::mcm, 300);
  }

  @Test
  void aConfigurationIsRefusedInWordsOrLoadsAgainAsItIsPrinted() {
    run(input -> ConfigurationFuzz.run(input, folder), 24);
  }

  private static void run(Target target, int mostBytes) {
    Random random = new Random(6868);
    for (int run = 0; run < RUNS; run++) {
      byte[] bytes = new byte[random.nextInt(mostBytes)];
      random.nextBytes(bytes);
      try {
        target.run(new Input(bytes));
      } catch (IOException | RuntimeException | AssertionError finding) {
        throw new AssertionError(finding + " on input " + HexFormat.of().formatHex(bytes), finding);
      }
    }
  }
}
