package io.mpxyd.test.system;

import io.mpxyd.channel.SocketPaths;
import io.mpxyd.test.system.Jvms.Jvm;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each Java reports a fault in its own way, and has arenas of its own. */
@Tag("slow")
class BadBuffersOnEachJavaTest extends SystemTestBase {
  @TempDir Path folder;

  @ParameterizedTest
  @MethodSource("io.mpxyd.test.system.Jvms#all")
  void aTruncatedFileOrAClosedArenaFailsItsRequestAndAConfinedOneIsRefused(Jvm jvm)
      throws Exception {
    attempt(
        jvm,
        List.of(),
        "TRUNCATED",
        "TRUNCATED_PRIVATE",
        "TRUNCATED_NATIVE",
        "CLOSED_ARENA",
        "CLOSED_FILE_ARENA");
  }

  @ParameterizedTest
  @MethodSource("io.mpxyd.test.system.Jvms#all")
  void aSparseFileOnAFullDiskFailsItsRequest(Jvm jvm) throws Exception {
    need(SocketPaths.ownUid() == 0, "root");

    attempt(jvm, Jvms.withTmpfs(folder, "size=256k"), "FULL_DISK");
  }

  private void attempt(Jvm jvm, List<String> prefix, String... kinds) throws Exception {
    Fabric.Hosts hosts = closeLater(Fabric.TCP.start(new String[0], new String[0]));
    List<Object> arguments =
        new ArrayList<>(List.of(hosts.near().socket, hosts.far().socket, folder));
    arguments.addAll(List.of(kinds));
    List<String> options =
        jvm.version() == 17 ? List.of("--add-modules=jdk.incubator.foreign") : List.of();

    closeLater(jvm.run(prefix, options, BadBufferTrial.class, arguments.toArray())).exits(0);
  }
}
