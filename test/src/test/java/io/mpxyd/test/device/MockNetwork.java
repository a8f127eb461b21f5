package io.mpxyd.test.device;

import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;

/** Hosts whose libibverbs is mock-ibverbs.c, which says what the ports and the scenes are. */
record MockNetwork(Path library, Path folder) {
  /** Returns the folder, with the library in it. */
  static Path compile(Path into) throws Exception {
    SystemTestBase.need(
        Files.isExecutable(Path.of("/usr/bin/cc"))
            && Files.exists(Path.of("/usr/include/infiniband/verbs.h")),
        "a C compiler and libibverbs-dev");
    Path source = Path.of(MockNetwork.class.getResource("/mock-ibverbs.c").toURI());
    Path library = into.resolve("libibverbs.so.1");
    try (Program compiler =
        Program.start("cc", "-Wall", "-Werror", "-shared", "-fPIC", "-o", library, source)) {
      compiler.exits(0);
    }
    return into;
  }

  /** Gives the host with that name its ports, or changes them. */
  void setPorts(String host, String... ports) throws IOException {
    Path next = Files.write(folder.resolve("next"), List.of(ports));
    Files.move(next, folder.resolve(host), StandardCopyOption.ATOMIC_MOVE);
  }

  void begin(String scene) throws IOException {
    Files.createFile(folder.resolve(scene));
  }

  void end(String scene) throws IOException {
    Files.delete(folder.resolve(scene));
  }

  /** A busy machine must not be taken for a network that loses probes. */
  Host launch(String host, String... lines) throws IOException {
    String[] all =
        Stream.concat(Stream.of("fabric_timeout_ms 60000"), Stream.of(lines))
            .toArray(String[]::new);
    return Host.networked(all).launch(environment(host));
  }

  Program doctor(String host, Path socket) throws IOException {
    Stream<Object> command =
        Stream.of(Program.ROOT.resolve("bin/mpxy"), "doctor", "--socket", socket);
    return Program.start(Stream.concat(environment(host).stream(), command).toArray());
  }

  private List<String> environment(String host) {
    return List.of(
        "env",
        "LD_LIBRARY_PATH=" + library,
        "MOCK_NETWORK=" + folder,
        "MOCK_PORTS=" + folder.resolve(host));
  }
}
