package io.mpxyd.daemon.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.util.LogbackMDCAdapter;
import java.io.ByteArrayOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.Logger;

@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LogTest {
  private static final List<String> PARTS =
      List.of("cm", "client", "memory", "proxy", "fabric", "engine", "stats");

  private final ByteArrayOutputStream written = new ByteArrayOutputStream();
  private final LoggerContext context = new LoggerContext();

  LogTest() {
    context.setMDCAdapter(new LogbackMDCAdapter());
  }

  private Logger logger(String part) {
    return context.getLogger(Log.PREFIX + part + ".Example");
  }

  @ParameterizedTest
  @CsvSource({
    "0x0,''",
    "0x1,cm",
    "0x2,cm fabric",
    "0x4,proxy",
    "0x8,client fabric",
    "0x10,proxy",
    "0x20,engine",
    "0x40,cm client memory proxy fabric engine stats"
  })
  void eachBitAddsItsOwnDetails(int mask, String parts) {
    try (Log log = new Log(context, written, 0x7f)) {
      log.setMask(mask);
      PARTS.forEach(part -> logger(part).debug("detail"));
      logger("fabric").info("always");
    }
    var details = Pattern.compile("DEBUG (\\w+): detail").matcher(written.toString(UTF_8));
    assertThat(String.join(" ", details.results().map(each -> each.group(1)).toList()))
        .isEqualTo(parts);
    assertThat(written.toString(UTF_8)).endsWith("INFO  fabric: always\n");
  }

  @Test
  void textFromAClientCannotForgeALine() {
    try (Log log = new Log(context, written, 0)) {
      logger("client").warn("{} left", "a\nERROR \u001b[2J");
    }
    assertThat(written.toString(UTF_8)).hasLineCount(1).doesNotContain("\u001b");
  }

  @Test
  void aStuckDiskHoldsUpNobodyAndEveryLineIsWrittenOrCounted() {
    CompletableFuture<Void> unstuck = new CompletableFuture<>();
    OutputStream stuck =
        new OutputStream() {
          @Override
          public void write(int value) {
            unstuck.join();
            written.write(value);
          }
        };
    int total = 20_000;
    try (Log log = new Log(context, stuck, 0)) {
      for (int line = 0; line < total; line++) {
        logger("cm").info("event");
      }
      unstuck.complete(null);
      await().until(() -> kept() + lost() == total);
    }
    assertThat(lost()).isPositive();
  }

  @Test
  void linesLostToAFullDiskAreCountedOnceThereIsRoom() throws IOException {
    CompletableFuture<Void> tried = new CompletableFuture<>();
    OutputStream full =
        new FileOutputStream("/dev/full") {
          @Override
          public void write(byte[] bytes) throws IOException {
            if (new String(bytes, UTF_8).contains("second")) {
              tried.complete(null);
            }
            super.write(bytes);
          }
        };
    try (Log log = new Log(context, full, 0)) {
      logger("cm").info("first event");
      logger("cm").info("second event");
      tried.join();
      log.switchTo(written);
      logger("cm").info("third event");
    }
    assertThat(lost()).isPositive();
    assertThat(kept() + lost()).isEqualTo(3);
  }

  private long kept() {
    return written.toString(UTF_8).lines().filter(line -> line.endsWith("event")).count();
  }

  private long lost() {
    return Pattern.compile("(\\d+) lines were lost")
        .matcher(written.toString(UTF_8))
        .results()
        .mapToLong(each -> Long.parseLong(each.group(1)))
        .sum();
  }
}
