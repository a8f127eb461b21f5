package io.mpxyd.test.verbs;

import io.mpxyd.test.service.Installation;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Someone without root, who has an installed copy of the product and a folder to work in. */
public final class OrdinaryUser {
  public static final int UID = 54321;

  public final Path home;
  final Path installation;

  public OrdinaryUser(Path folder) throws Exception {
    needs("setpriv");
    SystemTestBase.need("root".equals(System.getProperty("user.name")), "root");
    installation = Installation.at(folder.resolve("mpxyd"));
    Path libraries = libraries();
    Installation.copy(libraries, installation.resolve("verbs").resolve(libraries.getFileName()));
    home = Files.createDirectory(folder.resolve("home"));
    Installation.openToAll(folder);
    Files.setPosixFilePermissions(home, PosixFilePermissions.fromString("rwxrwxrwx"));
  }

  /** The checkout's libraries, which Maven builds only for the packages. */
  static Path libraries() throws Exception {
    String build = "\"$0\"/libraries && echo \"$0/target/verbs/$(uname -m)\"";
    try (Program script = Program.start("sh", "-c", build, Program.ROOT.resolve("mcm-verbs"))) {
      Path folder = Path.of(script.exits(0).out().strip());
      SystemTestBase.need(Files.exists(folder), "a C compiler and rdma-core's headers");
      return folder;
    }
  }

  public static void needs(String program) {
    SystemTestBase.need(
        Stream.of((System.getenv("PATH") + ":/usr/sbin").split(":"))
            .anyMatch(folder -> Files.isExecutable(Path.of(folder, program))),
        program);
  }

  /** Starts mpxy behind a command such as ip netns exec. */
  public Program mpxy(List<String> prefix, Object... arguments) throws IOException {
    List<Object> user =
        List.of(
            "setpriv",
            "--reuid=" + UID,
            "--regid=" + UID,
            "--clear-groups",
            "env",
            "--chdir=" + home,
            "TMPDIR=" + home,
            installation.resolve("bin/mpxy"));
    return Program.start(
        Stream.of(prefix, user, Arrays.asList(arguments)).<Object>flatMap(List::stream).toArray());
  }
}
