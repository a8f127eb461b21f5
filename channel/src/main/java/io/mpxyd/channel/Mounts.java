package io.mpxyd.channel;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What is mounted where. */
public final class Mounts {
  private Mounts() {}

  /** Whether this very file is mounted, as a container's volume of one file is. */
  public static boolean isMountPoint(Path file) throws IOException {
    String escaped =
        file.toRealPath()
            .toString()
            .replace("\\", "\\134")
            .replace(" ", "\\040")
            .replace("\t", "\\011")
            .replace("\n", "\\012");
    return new String(Files.readAllBytes(Path.of("/proc/self/mountinfo")), UTF_8)
        .lines()
        .map(line -> line.split(" "))
        .anyMatch(fields -> fields.length > 4 && fields[4].equals(escaped));
  }
}
