package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.SocketPaths;
import io.mpxyd.test.system.Jvms.Jvm;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A failure to load native code is blamed on its cause, and on no other. */
@Tag("slow")
class NativeLoadingTest extends SystemTestBase {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"jffi-[0-9.]+-native, classifier 'native'", "jffi-[0-9.]+, com.github.jnr:jffi"})
  void aMissingJarIsNamed(String jar, String words) throws Exception {
    String rest =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> !entry.matches(".*/" + jar + "\\.jar"))
            .collect(Collectors.joining(File.pathSeparator));

    assertThat(failure(List.of(), "-cp", rest)).contains(words, "missing").doesNotContain("folder");
  }

  @ParameterizedTest
  @CsvSource({"size=64k, is full", "ro, Read-only file system", "noexec, is mounted noexec"})
  void anUnfitFolderIsNamedWithItsFault(String options, String words) throws Exception {
    need(SocketPaths.ownUid() == 0, "root");

    String error =
        failure(
            Jvms.withTmpfs(folder, options), "-Djava.io.tmpdir=" + folder, "-Duser.dir=" + folder);

    assertThat(error).contains(folder.toString(), words, "-Djffi.extract.dir");
    assertThat(error.contains("noexec")).isEqualTo(options.equals("noexec"));
  }

  @Test
  void aMissingFolderAFileSizeLimitAndAnotherProcessorAreEachNamed() throws Exception {
    assertThat(failure(List.of(), "-Djffi.extract.dir=" + folder.resolve("absent")))
        .contains("absent is not a folder: create it");
    assertThat(failure(List.of("sh", "-c", "ulimit -f 64 && exec \"$@\"", "-")))
        .contains("ulimit -f")
        .doesNotContain("noexec", "jffi.extract.dir");
    assertThat(failure(List.of(), "-Dos.arch=riscv64")).contains("x86-64 or AArch64", "riscv64");
  }

  @Test
  void deniedNativeAccessIsNamed() throws Exception {
    List<Jvm> strict = Jvms.all().stream().filter(jvm -> jvm.version() >= 24).toList();
    Assumptions.assumeFalse(strict.isEmpty(), "this test needs Java 24 or later");

    assertThat(failure(strict.get(0), List.of(), "--illegal-native-access=deny"))
        .contains("--enable-native-access=ALL-UNNAMED")
        .doesNotContain("noexec");
  }

  private String failure(List<String> prefix, String... options) throws Exception {
    return failure(Jvms.own(), prefix, options);
  }

  private String failure(Jvm jvm, List<String> prefix, String... options) throws Exception {
    String out =
        closeLater(
                jvm.run(prefix, List.of(options), LimitedProgram.class, folder.resolve("socket")))
            .exits(0)
            .out();
    assertThat(out).startsWith("UNSUPPORTED").hasLineCount(1);
    return out;
  }
}
