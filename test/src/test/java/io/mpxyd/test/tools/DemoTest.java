package io.mpxyd.test.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DemoTest {
  @TempDir Path folder;

  @Test
  void verbsWithoutADeviceFailsRatherThanUsesTcp() throws Exception {
    assumeTrue(Files.notExists(Path.of("/dev/infiniband")), "this host has an RDMA device");
    try (Program demo = Program.mpxy("demo", "--fabric", "verbs")) {
      assertThat(demo.exits(1).err()).contains("Leave out --fabric verbs to use tcp");
      assertThat(demo.out()).doesNotContain("SHA-256");
    }
  }

  @Test
  @Tag("slow")
  void copiesItsStandardInputToAnOddNameDespiteALongTmpdirAndAForeignLocale() throws Exception {
    byte[] data = Samples.bytes(3 * Samples.MIB + 1);
    Path temporary = Files.createDirectory(folder.resolve("long ".repeat(30)));
    // The shell spells the name, because this JVM's own locale may be unable to.
    String script =
        """
        cd "$1" && name=$(printf '@gr\\303\\274n %%s') &&
        "$2" demo /dev/stdin --out "$name" && mv "$name" copy
        """;
    try (Program demo =
        Program.start(
            "env",
            "TMPDIR=" + temporary,
            "LC_ALL=C",
            "MPXYD_JAVA_OPTS=-Duser.language=de",
            "sh",
            "-c",
            script,
            "sh",
            folder,
            Program.MPXY)) {
      demo.in().write(data);
      demo.in().close();

      assertThat(demo.exits(0).out())
          .containsPattern("sent +" + Samples.sha256(data))
          .containsPattern("received +" + Samples.sha256(data))
          .containsPattern("bandwidth +\\d+\\.\\d+ [MG]B/s")
          .containsPattern("round trip +\\d+\\.\\d us");
      assertThat(Path.of(demo.awaitErr("on loopback, in (\\S+)"))).doesNotExist();
    }
    assertThat(folder.resolve("copy")).hasBinaryContent(data);
  }

  @ParameterizedTest
  @CsvSource({"TERM,143", "KILL,137"})
  @Tag("slow")
  void aSignalInMidTransferLeavesNoProcessAndNoFile(
      String signal, int status, @TempDir Path elsewhere) throws Exception {
    Path copy = folder.resolve("copy");
    Path pipe = elsewhere.resolve("pipe");
    try (Program mkfifo = Program.start("mkfifo", pipe)) {
      mkfifo.exits(0);
    }
    try (Program demo =
            Program.start("env", "TMPDIR=" + folder, Program.MPXY, "demo", pipe, "--out", copy);
        OutputStream input = Files.newOutputStream(pipe)) {
      input.write(Samples.bytes(2 * Samples.MIB));
      List<ProcessHandle> children = demo.children();
      assertThat(children).hasSize(4);

      demo.signal(signal);

      try {
        assertThat(demo.exits(status).err()).doesNotContain("mpxy demo:");
        Program.soon().until(() -> children.stream().noneMatch(DemoTest::isRunning));
      } finally {
        children.forEach(ProcessHandle::destroyForcibly);
      }
    }
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void refusesToCopyAFileOntoItself() throws Exception {
    Path file = Files.writeString(folder.resolve("file"), "precious");
    Path link = Files.createSymbolicLink(folder.resolve("link"), file);
    try (Program demo = Program.mpxy("demo", file, "--out", link)) {
      assertThat(demo.exits(2).err()).contains("names FILE itself");
    }
    assertThat(file).hasContent("precious");
  }

  // An orphan stays a zombie where process 1 reaps nobody, as in many containers.
  private static boolean isRunning(ProcessHandle process) {
    try {
      return !Files.readString(Path.of("/proc/" + process.pid() + "/stat")).contains(") Z ");
    } catch (IOException gone) {
      return false;
    }
  }
}
