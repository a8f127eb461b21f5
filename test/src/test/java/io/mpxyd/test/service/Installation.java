package io.mpxyd.test.service;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;

/** The product laid out as the tarball has it, where any user can run it. */
public final class Installation {
  static final Path CHECKOUT = Path.of(System.getProperty("project.root"));

  private Installation() {}

  public static Path at(Path root) throws IOException {
    for (String folder : List.of("bin", "init", "conf")) {
      copy(CHECKOUT.resolve(folder), root.resolve(folder));
    }
    Path built = CHECKOUT.resolve("tools/target");
    Path lib = Files.createDirectories(root.resolve("lib"));
    Files.copy(built.resolve("mpxy-tools.jar"), lib.resolve("mpxy-tools.jar"));
    for (String jar : Files.readString(built.resolve("class-path")).strip().split(":")) {
      Files.copy(built.resolve(jar), lib.resolve(Path.of(jar).getFileName()));
    }
    return root;
  }

  public static void copy(Path from, Path to) throws IOException {
    Files.createDirectories(to);
    try (Stream<Path> files = Files.list(from)) {
      for (Path file : files.toList()) {
        Files.copy(file, to.resolve(file.getFileName()), COPY_ATTRIBUTES);
      }
    }
  }

  public static void openToAll(Path root) throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.toList()) {
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
      }
    }
  }
}
