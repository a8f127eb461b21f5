package io.mpxyd.test.tools;

import static io.mpxyd.test.service.ServiceTestBase.require;
import static io.mpxyd.test.service.ServiceTestBase.requireProgram;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.SocketPaths;
import io.mpxyd.test.service.Installation;
import io.mpxyd.tools.transfer.Sink;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What becomes of the file that mpxy receive is to write. */
class OutputTest {
  @TempDir Path folder;

  @Test
  void itKeepsItsOwnerGroupAndMode() throws IOException {
    require(SocketPaths.ownUid() == 0, "root");
    Path out = Files.writeString(folder.resolve("out"), "old");
    Files.setAttribute(out, "unix:uid", 54321);
    Files.setAttribute(out, "unix:gid", 54322);
    Files.setAttribute(out, "unix:mode", 02750);
    Map<String, Object> before = Files.readAttributes(out, "unix:uid,gid,mode");
    receive(out);
    assertThat(Files.readAttributes(out, "unix:uid,gid,mode")).isEqualTo(before);
  }

  @Test
  @Tag("slow")
  void itKeepsItsOwnAccessControlListAndGainsNoneFromItsFolder() throws Exception {
    requireProgram("setfacl");
    String list = "getfacl listed plain";
    String before =
        shell(
            "umask 27; touch listed plain; setfacl -m u:54321:rw listed; setfacl -dm u:54322:r .; "
                + list);
    receive(folder.resolve("listed"));
    receive(folder.resolve("plain"));
    assertThat(shell(list)).contains("54321").isEqualTo(before);
  }

  @Test
  void aLinkToAFileThatIsYetToBeMadeStaysALink() throws IOException {
    Path link = Files.createSymbolicLink(folder.resolve("link"), Path.of("out"));
    receive(link);
    assertThat(link).isSymbolicLink();
    assertThat(folder.resolve("out")).hasContent("new");
  }

  /** No daemon runs, so a refusal that names the file came before any transfer. */
  @ParameterizedTest
  @Tag("slow")
  @CsvSource({
    "mount --bind out out;, mount its folder",
    "chmod 1777 .; chmod 666 out; setpriv --reuid=54321 --regid=54321 --clear-groups, its owner",
    "chattr +a out;, lsattr"
  })
  void oneThatCannotBeReplacedIsRefusedAtTheStart(String preparation, String remedy)
      throws Exception {
    require(SocketPaths.ownUid() == 0, "root");
    requireProgram("chattr");
    Path mpxy = Installation.at(folder.resolve("opt")).resolve("bin/mpxy");
    Installation.openToAll(folder);
    String script =
        "mkdir files; mount -t tmpfs files files; cd files; echo old >out; %s %s receive --port 0 --out out --socket none 2>&1; ls -A; cat out";
    try (Program receive =
        Program.start(
            "env",
            "-C",
            folder,
            "unshare",
            "--mount",
            "sh",
            "-c",
            script.formatted(preparation, mpxy))) {
      assertThat(receive.exits(0).out()).contains(remedy).endsWith("\nout\nold\n").hasLineCount(3);
    }
  }

  private static void receive(Path out) {
    try (Sink sink = Sink.at(out)) {
      sink.write(UTF_8.encode("new"));
      sink.commit();
    }
    assertThat(out).hasContent("new");
  }

  private String shell(String script) throws Exception {
    try (Program shell = Program.start("env", "-C", folder, "sh", "-ec", script)) {
      return shell.exits(0).out();
    }
  }
}
