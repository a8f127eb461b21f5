package io.mpxyd.provider;

import io.mpxyd.channel.SocketPaths;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.protocol.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** Finds the daemon's socket and connects to it, or says why that cannot be done. */
final class DaemonLocator {
  private static final String START_IT = "start one with 'mpxyd -P'";

  record Found(Path path, int socket) {}

  private DaemonLocator() {}

  static Found connect(AdapterOptions options, Map<String, String> environment) {
    List<Path> candidates = candidates(options, environment);
    long deadline = Deadlines.after(options.timeout);
    ProxyException firstFailure = null;
    for (Path path : candidates) {
      try {
        if (!Files.notExists(path)) {
          return new Found(path, connect(path, deadline));
        }
      } catch (ProxyException failure) {
        firstFailure = firstFailure == null ? failure : firstFailure;
      }
    }
    if (firstFailure != null) {
      throw firstFailure;
    }
    throw new ProxyException(
        ErrorCode.NO_DAEMON,
        "no daemon was found at %s: %s, or set MPXYD_SOCKET to its socket_path. In a container, mount the socket's folder"
            .formatted(
                String.join(" or ", candidates.stream().map(DaemonLocator::show).toList()),
                START_IT));
  }

  private static List<Path> candidates(AdapterOptions options, Map<String, String> environment) {
    if (options.socket != null) {
      return List.of(options.socket);
    }
    String named = environment.getOrDefault("MPXYD_SOCKET", "");
    if (!named.isEmpty()) {
      return List.of(Path.of(named));
    }
    String file = SocketPaths.fileName(portId(environment.getOrDefault("DAPL_MCM_PORT_ID", "")));
    List<Path> paths = new ArrayList<>(List.of(SocketPaths.SYSTEM_FOLDER.resolve(file)));
    for (Path folder : SocketPaths.userFolders(environment)) {
      if (SocketPaths.isOwnFolder(folder) || Files.notExists(folder)) {
        paths.add(folder.resolve(file));
      }
    }
    return paths;
  }

  private static int portId(String text) {
    try {
      return text.isBlank()
          ? SocketPaths.DEFAULT_PORT_ID
          : Checks.inRange("value of DAPL_MCM_PORT_ID", Integer.decode(text.strip()), 0, 65535);
    } catch (NumberFormatException notANumber) {
      throw Checks.invalid(
          "DAPL_MCM_PORT_ID is '%s': set it to the daemon's scif_port_id, a number"
              .formatted(Text.printable(text)));
    }
  }

  private static int connect(Path path, long deadline) {
    try {
      OptionalInt socket = UnixSockets.connect(path);
      while (socket.isEmpty() && Deadlines.nanosLeft(deadline) > 0) {
        Thread.sleep(1); // A full backlog gives nothing to wait on.
        socket = UnixSockets.connect(path);
      }
      return socket.orElseThrow(
          () ->
              new ProxyException(
                  ErrorCode.TIMED_OUT,
                  "the daemon at %s takes no new clients: check that it is not stopped or overloaded"
                      .formatted(show(path))));
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw Checks.interrupted();
    } catch (IOException failure) {
      throw explain(path, failure);
    }
  }

  private static ProxyException explain(Path path, IOException failure) {
    // The error's number is not passed on, and its text depends on the locale. A read-only mount
    // makes a socket look unwritable, but does not stop a connect.
    boolean denied = !Files.exists(path) || (!Files.isWritable(path) && !isOnReadOnlyMount(path));
    return denied
        ? new ProxyException(
            ErrorCode.NOT_PERMITTED,
            "this user may not use the daemon's socket %s: join the group that owns it and its folder, or change socket_group or socket_mode"
                .formatted(show(path)))
        : new ProxyException(
            ErrorCode.NO_DAEMON,
            "no daemon answers at %s (%s): %s"
                .formatted(show(path), failure.getMessage(), START_IT));
  }

  private static boolean isOnReadOnlyMount(Path path) {
    try {
      return Files.getFileStore(path).isReadOnly();
    } catch (IOException unknown) {
      return false;
    }
  }

  private static String show(Path path) {
    return Text.printable(path.toString());
  }
}
