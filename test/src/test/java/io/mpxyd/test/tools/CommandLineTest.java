package io.mpxyd.test.tools;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.config.KeyFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandLineTest {
  @TempDir Path folder;

  @Test
  void aSubcommandsHelpNeedsNoneOfItsArguments() throws Exception {
    try (Program help = Program.mpxy("receive", "--help")) {
      assertThat(help.exits(0).out()).contains("mpxy receive", "--port", "--out", "--socket");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "prf|mpxy perf",
        "send file node2:7000|as in node2/7000",
        "perf bw --size 2GiB|over the limit of 1 GiB",
        "perf rate --op fetch-add --size 64|leave out --size",
        "perf lat node2/7000 --listen 7000|not both"
      })
  void wrongUsageExitsWith2AndGivesTheRemedy(String arguments, String remedy) throws Exception {
    try (Program mpxy = Program.mpxy((Object[]) arguments.split(" "))) {
      assertThat(mpxy.exits(2).err()).contains(remedy);
      assertThat(mpxy.out()).isEmpty();
    }
  }

  @Test
  void keygenWritesAPrivateKeyAndNeverOverwritesIt() throws Exception {
    Path key = folder.resolve("key");
    try (Program keygen = Program.mpxy("keygen", key)) {
      keygen.exits(0);
    }
    String written = Files.readString(key);
    assertThat(KeyFile.read(key)).hasSize(1);
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(key)))
        .isEqualTo("rw-------");

    try (Program again = Program.mpxy("keygen", key)) {
      assertThat(again.exits(1).err()).contains("never overwritten");
    }
    assertThat(key).hasContent(written);
  }

  @Test
  void decodeReportsABadLineAndGoesOn() throws Exception {
    try (Program decode = Program.mpxy("decode")) {
      String lines = "wrc_idata 000101ff\n\nwrc_idata 00\nwrc_idata 00020001";
      decode.in().write(lines.getBytes(StandardCharsets.US_ASCII));
      decode.in().close();

      assertThat(decode.exits(1).out().lines())
          .containsExactly(
              "{\"flags\":\"0x0\",\"type\":\"0x1\",\"id\":\"0x1ff\"}",
              "{\"flags\":\"0x0\",\"type\":\"0x2\",\"id\":\"0x1\"}");
      assertThat(decode.err()).contains("line 3: ");
    }
  }

  @Test
  void withoutADaemonReceiveNamesTheSocketAndLeavesNoFile() throws Exception {
    Path socket = folder.resolve("none.sock");
    try (Program receive =
        Program.mpxy("receive", "--port", 1, "--out", folder.resolve("out"), "--socket", socket)) {
      assertThat(receive.exits(1).err()).contains(socket.toString());
    }
    assertThat(folder).isEmptyDirectory();
  }
}
