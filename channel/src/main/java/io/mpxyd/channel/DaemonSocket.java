package io.mpxyd.channel;

import io.mpxyd.protocol.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A connection to a daemon's socket. The caller closes the descriptor. */
public record DaemonSocket(Path path, int fd) {
  private static final String START_IT = "start one with 'mpxyd -P'";

  /** Why there is no connection. The message has the cause and the remedy. */
  public static final class Unavailable extends Exception {
    private static final long serialVersionUID = 1;

    /** What is wrong. */
    public enum Kind {
      BAD_SETTING,
      ABSENT,
      DEAD,
      DENIED,
      BUSY,
      NO_RESOURCES
    }

    public final Kind kind;

    Unavailable(Kind kind, String message) {
      super(message);
      this.kind = kind;
    }
  }

  /** Where to look, best first. */
  public static List<Path> candidates(@Nullable Path given, Map<String, String> environment)
      throws Unavailable {
    try {
      return given != null ? List.of(given) : candidates(environment);
    } catch (InvalidPathException unspellable) {
      throw new Unavailable(
          Unavailable.Kind.BAD_SETTING,
          "Java cannot name the path %s in this locale: set LC_ALL=C.UTF-8"
              .formatted(Text.printable(unspellable.getInput())));
    } catch (UncheckedIOException noProc) {
      throw new Unavailable(
          Unavailable.Kind.BAD_SETTING, noProc.getMessage() + ", or set MPXYD_SOCKET");
    }
  }

  private static List<Path> candidates(Map<String, String> environment) throws Unavailable {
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

  /** Takes the first that answers, by a deadline of {@link System#nanoTime}. */
  public static DaemonSocket connect(List<Path> candidates, long deadline)
      throws Unavailable, InterruptedException {
    Unavailable firstFailure = null;
    for (Path path : candidates) {
      try {
        if (!Files.notExists(path)) {
          return new DaemonSocket(path, connect(path, deadline));
        }
      } catch (Unavailable failure) {
        firstFailure = firstFailure == null ? failure : firstFailure;
      }
    }
    if (firstFailure != null) {
      throw firstFailure;
    }
    throw new Unavailable(
        Unavailable.Kind.ABSENT,
        "no daemon was found at %s: %s, or set MPXYD_SOCKET to its socket_path. In a container, mount the socket's folder"
            .formatted(
                String.join(" or ", candidates.stream().map(DaemonSocket::show).toList()),
                START_IT));
  }

  private static int portId(String text) throws Unavailable {
    int id;
    try {
      id = text.isBlank() ? SocketPaths.DEFAULT_PORT_ID : Integer.decode(text.strip());
    } catch (NumberFormatException notANumber) {
      id = -1;
    }
    if (id < 0 || id > 65535) {
      throw new Unavailable(
          Unavailable.Kind.BAD_SETTING,
          "DAPL_MCM_PORT_ID is '%s': set it to the daemon's scif_port_id, a number from 0 to 65535"
              .formatted(Text.printable(text)));
    }
    return id;
  }

  private static int connect(Path path, long deadline) throws Unavailable, InterruptedException {
    try {
      OptionalInt socket = UnixSockets.connect(path);
      while (socket.isEmpty() && deadline - System.nanoTime() > 0) {
        Thread.sleep(1); // A full backlog gives nothing to wait on.
        socket = UnixSockets.connect(path);
      }
      return socket.orElseThrow(
          () ->
              new Unavailable(
                  Unavailable.Kind.BUSY,
                  "the daemon at %s takes no new clients: check that it is not stopped or overloaded"
                      .formatted(show(path))));
    } catch (IOException failure) {
      throw explain(path, failure);
    }
  }

  private static Unavailable explain(Path path, IOException failure) {
    if (failure instanceof AccessDeniedException) {
      return new Unavailable(
          Unavailable.Kind.DENIED,
          "this user may not use the daemon's socket %s: join the group that owns it and its folder, or change socket_group or socket_mode"
              .formatted(show(path)));
    }
    if (failure instanceof ConnectException || failure instanceof NoSuchFileException) {
      return new Unavailable(
          Unavailable.Kind.DEAD, "no daemon answers at %s%s".formatted(show(path), whyDead(path)));
    }
    String cannot = "cannot connect to %s: ".formatted(show(path));
    int errno = failure instanceof Errno.Failure call ? call.errno : 0;
    Optional<String> shortage = Shortage.ofDescriptors(errno);
    if (shortage.isPresent() || errno == Errno.ENOMEM) {
      return new Unavailable(
          Unavailable.Kind.NO_RESOURCES, cannot + shortage.orElse(failure.getMessage()));
    }
    if (errno == Errno.EPERM || errno == Errno.EAFNOSUPPORT) {
      return new Unavailable(
          Unavailable.Kind.DENIED,
          "%sa sandbox forbids it (%s): allow AF_UNIX sockets"
              .formatted(cannot, failure.getMessage()));
    }
    return new Unavailable(Unavailable.Kind.BAD_SETTING, cannot + failure.getMessage());
  }

  private static String whyDead(Path path) {
    try {
      if (Files.isRegularFile(path) || Files.isDirectory(path)) {
        return ", which is not a socket: name the daemon's socket_path";
      }
      if (Mounts.isMountPoint(path)) {
        return ", which is mounted as a file, and so leads only to the daemon that ran then: mount the socket's folder instead";
      }
    } catch (IOException gone) {
      // Its daemon has just removed it, or there is no /proc.
    }
    return ": " + START_IT;
  }

  private static String show(Path path) {
    return Text.printable(path.toString());
  }
}
