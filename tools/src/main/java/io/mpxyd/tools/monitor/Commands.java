package io.mpxyd.tools.monitor;

import io.mpxyd.protocol.Text;
import io.mpxyd.protocol.stat.Row;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Clients' command lines, from /proc. */
public final class Commands {
  private static final int MOST_BYTES = 16 << 10;

  /** The daemon gives pids as it sees them, and in another namespace those are other processes. */
  private final boolean sharesPids;

  public Commands(DaemonProcess daemon) {
    Optional<Integer> depth = depth("self");
    sharesPids =
        daemon.pid() != 0
            && depth.isPresent()
            && depth.equals(depth(Integer.toString(daemon.pid())))
            && status("self", "Pid").equals(List.of(Long.toString(ProcessHandle.current().pid())));
  }

  /** Printable. Empty if the process has gone or cannot be seen. */
  String of(Row.Client client) {
    String pid = Long.toString(client.pid());
    if (!sharesPids || !status(pid, "Uid").contains(Long.toString(client.uid()))) {
      return "";
    }
    try (InputStream in = Files.newInputStream(Path.of("/proc", pid, "cmdline"))) {
      String words = new String(in.readNBytes(MOST_BYTES), StandardCharsets.UTF_8);
      return Text.printable(words.replace('\0', ' ').stripTrailing());
    } catch (IOException gone) {
      return "";
    }
  }

  /** How many pid namespaces the process is in, from that of /proc down. */
  private static Optional<Integer> depth(String process) {
    return status(process, "Pid").isEmpty()
        ? Optional.empty()
        : Optional.of(status(process, "NSpid").size());
  }

  private static List<String> status(String process, String field) {
    try {
      return Files.readAllLines(Path.of("/proc", process, "status"), StandardCharsets.ISO_8859_1)
          .stream()
          .filter(line -> line.startsWith(field + ":"))
          .flatMap(line -> Arrays.stream(line.split("\\s+")).skip(1))
          .toList();
    } catch (IOException hidden) {
      return List.of();
    }
  }
}
