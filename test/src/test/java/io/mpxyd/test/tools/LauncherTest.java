package io.mpxyd.test.tools;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LauncherTest {
  @TempDir Path folder;
  private Path root;

  @BeforeEach
  void copyTheLaunchers() throws IOException {
    root = folder.resolve("a b*");
    copyFolder(Program.ROOT.resolve("bin"), root.resolve("bin"));
  }

  @Test
  void anInstalledCopyRunsThroughASymbolicLink() throws Exception {
    copyFolder(Program.ROOT.resolve("tools/target/lib"), root.resolve("lib"));
    Files.copy(Program.ROOT.resolve("tools/target/mpxy-tools.jar"), root.resolve("lib/tools.jar"));
    Path link = Files.createSymbolicLink(folder.resolve("mpxy"), root.resolve("bin/mpxy"));

    try (Program mpxy = Program.start("env", "MPXYD_JAVA_OPTS=-XX:+UseG1GC -Xmx64m", link, "-V")) {
      assertThat(mpxy.exits(0).out()).matches("mpxy \\d+\\.\\d+\\S*\n");
    }
  }

  @Test
  void aWrongJavaHomeIsNamed() throws Exception {
    try (Program mpxy = Program.start("env", "JAVA_HOME=" + folder, root.resolve("bin/mpxy"))) {
      assertThat(mpxy.exits(1).err()).contains(folder + "/bin/java", "JAVA_HOME");
    }
  }

  @Test
  void twoThatStartAtOnceShareOneBuildWhoseOutputStaysOffStdout() throws Exception {
    makeCheckout();
    Files.delete(folder.resolve("may-finish"));
    try (Program first = launch("");
        Program second = launch("")) {
      Program.soon().until(() -> runs(first, "flock") || runs(second, "flock"));
      Program.soon().until(() -> Files.exists(folder.resolve("builds")));
      Files.createFile(folder.resolve("may-finish"));

      assertThat(first.exits(0).out()).endsWith("Mpxy x y\n").doesNotContain("compiling");
      assertThat(second.exits(0).out()).isEqualTo(first.out());
      assertThat(builds()).isOne();
    }
  }

  @Test
  void aChangedSourceIsBuiltAgainExceptDuringAnotherBuild() throws Exception {
    makeCheckout();
    assertThat(buildsAfterLaunch("")).isOne();
    assertThat(buildsAfterLaunch("")).isOne();

    Files.setLastModifiedTime(
        root.resolve("channel/src/main"), FileTime.from(Instant.now().plusSeconds(5)));

    assertThat(buildsAfterLaunch(System.getenv("MPXYD_NO_BUILD"))).isOne();
    assertThat(buildsAfterLaunch("")).isEqualTo(2);
  }

  /** With stand-ins for Maven, which counts its runs, and for Java, which prints its arguments. */
  private void makeCheckout() throws IOException {
    for (String module :
        List.of("protocol", "channel", "mcm-provider", "mpxyd", "conformance", "tools")) {
      Files.createDirectories(root.resolve(module + "/src/main"));
      Files.createFile(root.resolve(module + "/pom.xml"));
    }
    Files.createDirectories(root.resolve("docs/protocol"));
    Files.createFile(root.resolve("pom.xml"));
    Files.createFile(folder.resolve("may-finish"));
    script("java", "echo \"$@\"");
    script(
        "mvn",
        "echo compiling | tee -a ../builds; until [ -e ../may-finish ]; do sleep 0.01; done;"
            + " mkdir -p tools/target; echo lib/a.jar >tools/target/class-path");
  }

  private void script(String name, String body) throws IOException {
    Path file = Files.createDirectories(folder.resolve("bin")).resolve(name);
    Files.writeString(file, "#!/bin/sh\n" + body + "\n");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }

  private Program launch(String noBuild) throws IOException {
    String path = "PATH=" + folder.resolve("bin") + ":" + System.getenv("PATH");
    Path mpxy = root.resolve("bin/mpxy");
    return Program.start(
        "env", path, "JAVA_HOME=" + folder, "MPXYD_NO_BUILD=" + noBuild, mpxy, "x", "y");
  }

  private int buildsAfterLaunch(String noBuild) throws Exception {
    try (Program mpxy = launch(noBuild)) {
      mpxy.exits(0);
    }
    return builds();
  }

  private int builds() throws IOException {
    return Files.readAllLines(folder.resolve("builds")).size();
  }

  private static boolean runs(Program program, String name) {
    return program.children().stream()
        .flatMap(ProcessHandle::descendants)
        .anyMatch(child -> child.info().command().orElse("").endsWith("/" + name));
  }

  private static void copyFolder(Path from, Path to) throws IOException {
    Files.createDirectories(to);
    try (Stream<Path> files = Files.list(from)) {
      for (Path file : files.toList()) {
        Files.copy(file, to.resolve(file.getFileName()), StandardCopyOption.COPY_ATTRIBUTES);
      }
    }
  }
}
