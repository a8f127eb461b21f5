package io.mpxyd.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Collectors;

/** A built checkout of mpxyd, whose daemon and library run under this checkout's workloads. */
record Build(String name, Path root, String libraries) {
  private static final Path HERE = Path.of(System.getProperty("project.root"));

  static Build ours() throws IOException {
    return at("mpxyd", HERE);
  }

  static Build at(String name, Path root) throws IOException {
    Path built = root.toAbsolutePath().resolve("tools/target");
    Path list = built.resolve("class-path");
    if (!Files.exists(list)) {
      throw new IOException(root + " is not a built checkout: run 'mvn -DskipTests package' there");
    }
    String libraries =
        Arrays.stream(Files.readString(list).strip().split(":", -1))
            .map(jar -> built.resolve(jar).toString())
            .collect(Collectors.joining(":"));
    return new Build(name, root.toAbsolutePath(), libraries);
  }

  String program(String command) {
    return root.resolve("bin").resolve(command).toString();
  }

  String clientClassPath() {
    return HERE.resolve("bench/target/classes") + ":" + libraries + ":";
  }
}
