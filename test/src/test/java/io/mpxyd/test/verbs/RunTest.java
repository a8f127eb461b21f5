package io.mpxyd.test.verbs;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.test.service.Installation;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import io.mpxyd.tools.monitor.Observer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** 'mpxy run', and doctor's check of it. */
class RunTest extends SystemTestBase {
  private static final Path MPXY = Program.ROOT.resolve("bin/mpxy");

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "2, --private, give a COMMAND",
    "2, --socket, needs a PATH",
    "2, --privat true, Unknown option: '--privat'",
    "2, --env true, not both",
    "2, --private --env, leave out",
    "2, --private --socket=s true, leave out",
    "127, --private no-such-program, no-such-program: command not found"
  })
  void aMistakeIsExplained(int status, String arguments, String words) throws Exception {
    Program run = closeLater(Program.mpxy((Object[]) ("run " + arguments).split(" ")));

    assertThat(run.exits(status).err()).startsWith("mpxy run: ").contains(words);
  }

  @Test
  void withoutTheLibrariesItNamesThePackages() throws Exception {
    Installation.copy(MPXY.getParent(), folder.resolve("bin"));

    assertThat(start(folder.resolve("bin/mpxy"), "run", "--private", "true").exits(1).err())
        .contains("gcc", "libibverbs-dev", "librdmacm-dev");
  }

  @Test
  @Tag("slow")
  void withoutADaemonItSaysHowToGetOne() throws Exception {
    OrdinaryUser.libraries();

    assertThat(start(MPXY, "run", "--socket", folder.resolve("none"), "true").exits(1).err())
        .contains(folder + "/none", "--private");
  }

  @Test
  @Tag("slow")
  void itBecomesTheCommandWithNoJavaAndLeavesTheRestOfTheEnvironmentAlone() throws Exception {
    Path libraries = OrdinaryUser.libraries();
    Path socket = closeLater(Host.configured()).embed().socket;
    String command = "echo $$ $root $bin \"$1\" $MPXYD_SOCKET $LD_LIBRARY_PATH; cat; exit 7";
    String script =
        "cd \"$1\"; exec env JAVA_HOME=/none root=a bin=b LD_LIBRARY_PATH=/own"
            + " \"$0\" run --socket socket \"$0\" run -- sh -c \"$2\" sh '--env *' <<<input";

    Program run = start("bash", "-c", script, MPXY, socket.getParent(), command).exits(7);

    assertThat(run.out())
        .isEqualTo("%d a b --env * %s %s:/own\ninput\n", run.pid(), socket, libraries);
  }

  @ParameterizedTest
  @Tag("slow")
  @ValueSource(strings = {"bash", "a=b"})
  void theCommandInheritsVariablesWhoseNamesAreNotIdentifiers(String name) throws Exception {
    OrdinaryUser.libraries();
    Path socket = closeLater(Host.configured()).embed().socket;
    Path command = Files.copy(Path.of("/bin/bash"), folder.resolve(name));
    String value = "it's ${HOME} \\c \"#\n`false`";
    String script =
        "module() { echo \"loads $1\"; }; export -f module; exec env \"a.b-c=$3\" \"$0\" run"
            + " --socket \"$1\" \"$2\" -c 'echo $$; module x; printenv a.b-c; ! env | grep ^mpxy_'";

    Program run = start("bash", "-c", script, MPXY, socket, command, value).exits(0);

    assertThat(run.out()).isEqualTo("%d\nloads x\n%s\n", run.pid(), value);
  }

  @Test
  @Tag("slow")
  void itExcludesTcpButOverridesNoChoiceOfTheUsers() throws Exception {
    OrdinaryUser.libraries();
    Path socket = closeLater(Host.configured()).embed().socket;
    String script = "FI_PROVIDER='a; b' OMPI_MCA_pml= \"$0\" run --socket \"$1\" env";

    assertThat(start("sh", "-c", script, MPXY, socket).exits(0).out().lines())
        .contains("UCX_TLS=^tcp", "FI_PROVIDER=a; b", "OMPI_MCA_pml=");
  }

  @Test
  @Tag("slow")
  void theVariablesThatItPrintsAreAllThatAProgramNeeds() throws Exception {
    Path probe = OrdinaryUser.libraries().resolve("probe");
    Path socket = closeLater(Host.configured()).embed().socket;
    String script = "env -i $(\"$0\" run --env --socket \"$1\") \"$2\"";

    assertThat(start("sh", "-c", script, MPXY, socket, probe).exits(0).out()).contains("mpxy0");
  }

  @Test
  @Tag("slow")
  void doctorTriesAVerbsProgramAndFailsIfTheLibrariesAreBroken() throws Exception {
    OrdinaryUser user = new OrdinaryUser(folder);
    Path mpxy = user.installation.resolve("bin/mpxy");
    Path socket = closeLater(Host.configured()).embed().socket;
    assertThat(start(mpxy, "doctor", "--socket", socket).exits(0).out())
        .containsPattern("ok +mpxy run .*mpxy0");

    start("sh", "-c", "truncate -s 0 \"$0\"/verbs/*/librdmacm.so.1", user.installation).exits(0);

    assertThat(start(mpxy, "doctor", "--socket", socket).exits(1).out())
        .containsPattern("FAIL +mpxy run .*librdmacm");
  }

  @ParameterizedTest
  @Tag("slow")
  @ValueSource(strings = {"kill -TERM $0", "kill -KILL $0", "kill -INT -$0", "kill -KILL -$0"})
  void aPrivateDaemonIsClosedToOthersAndEndsWithItsCommand(String kill) throws Exception {
    OrdinaryUser user = new OrdinaryUser(folder);
    String command = "echo \"at $MPXYD_SOCKET;\" >&2; exec sleep 600";
    List<String> ownGroup = List.of("setsid", "env", "--default-signal=INT");
    Program run = closeLater(user.mpxy(ownGroup, "run", "--private", "sh", "-c", command));
    Path socket = Path.of(run.awaitErr("at (.*);"));
    ProcessHandle daemon;
    try (Observer observer = Observer.open(socket, "test", PATIENCE)) {
      daemon = ProcessHandle.of(observer.process().pid()).orElseThrow();
      closeLater(daemon::destroyForcibly);
      assertThat(observer.daemonAddress()).isEmpty();
    }
    assertThat(socket).startsWith(user.home);
    assertThat(Files.getPosixFilePermissions(socket.getParent()))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    assertThat(daemon.parent().filter(parent -> parent.pid() == run.pid())).isEmpty();

    start("sh", "-c", kill, run.pid()).exits(0);

    soon().until(() -> !run.isAlive() && daemon.info().command().isEmpty());
    assertThat(user.home).isEmptyDirectory();
    assertThat(run.out() + run.err()).isEqualTo("at " + socket + ";\n");
  }

  private Program start(Object... command) throws Exception {
    return closeLater(Program.start(command));
  }
}
