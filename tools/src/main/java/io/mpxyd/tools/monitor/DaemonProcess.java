package io.mpxyd.tools.monitor;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What /proc tells about the daemon. The pid is 0 if it is in another pid namespace. */
public record DaemonProcess(int pid) {
  boolean isStopped() {
    return find("status", "State:\\s+([Tt])").isPresent();
  }

  public Optional<Long> descriptorLimit() {
    return find("limits", "Max open files\\s+(\\d+)").map(Long::valueOf);
  }

  /** Empty unless we are root or the daemon's user. */
  public Optional<Long> descriptors() {
    try (Stream<Path> open = Files.list(file("fd"))) {
      return Optional.of(open.count());
    } catch (IOException | UncheckedIOException hidden) {
      return Optional.empty();
    }
  }

  private Optional<String> find(String name, String regex) {
    try {
      Matcher match =
          Pattern.compile("(?m)^" + regex)
              .matcher(Files.readString(file(name), StandardCharsets.ISO_8859_1));
      return match.find() ? Optional.of(match.group(1)) : Optional.empty();
    } catch (IOException hidden) {
      return Optional.empty();
    }
  }

  private Path file(String name) {
    return Path.of("/proc", Integer.toString(pid), name);
  }
}
