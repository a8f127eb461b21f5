package io.mpxyd.tools.process;

import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Failure;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The private folder with a cluster's sockets, configuration and key. It has no subfolders. */
final class Workspace {
  /** Leaves a socket's path under the kernel's 107 bytes, and needs no quoting in a setting. */
  private static final String USABLE_FOLDER = "/[\\w./+@-]{0,64}";

  private Workspace() {}

  static Path create() {
    String wanted = System.getenv().getOrDefault("TMPDIR", "");
    Path parent = Path.of(wanted.matches(USABLE_FOLDER) ? wanted : "/tmp");
    try {
      return Files.createTempDirectory(parent, "mpxy-");
    } catch (IOException e) {
      throw new Failure("cannot make a folder in " + parent + " (TMPDIR chooses another)", e);
    }
  }

  /** Several processes may do this at once. */
  static void delete(Path folder) {
    try {
      File[] files = folder.toFile().listFiles();
      for (File file : files == null ? new File[0] : files) {
        Files.deleteIfExists(file.toPath());
      }
      Files.deleteIfExists(folder);
    } catch (IOException e) {
      Console.progress("cannot remove " + folder + ": " + e);
    }
  }
}
