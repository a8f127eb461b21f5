package io.mpxyd.tools.doctor;

import io.mpxyd.channel.DaemonSocket;
import io.mpxyd.channel.Mounts;
import io.mpxyd.channel.SocketPaths;
import io.mpxyd.tools.monitor.Observer;
import io.mpxyd.tools.monitor.Users;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Whether there is a socket with a daemon behind it, and this user may use it. */
record SocketChecks(Findings findings) {
  private static final String START =
      "start it with 'systemctl start mpxyd', or in the foreground with 'mpxyd -P'";

  /** The configured path is where the daemon's file puts the socket, if that is known. */
  Optional<DaemonSocket> connect(@Nullable Path given, Optional<Path> configured) {
    List<Path> candidates = List.of();
    try {
      candidates = DaemonSocket.candidates(given, System.getenv());
      DaemonSocket socket = Observer.connect(candidates);
      findings.ok("socket", socket.path().toString());
      findings.ok("permissions", "user " + user() + " may attach");
      return Optional.of(socket);
    } catch (DaemonSocket.Unavailable failure) {
      explain(failure, candidates, configured);
      return Optional.empty();
    }
  }

  private void explain(
      DaemonSocket.Unavailable failure, List<Path> candidates, Optional<Path> configured) {
    // The failure is that of the first path at which there may be something.
    Optional<Path> tried = candidates.stream().filter(path -> !Files.notExists(path)).findFirst();
    switch (failure.kind) {
      case ABSENT -> findings.fail("socket", absent(candidates, configured));
      case DEAD ->
          findings.fail(
              "socket",
              tried
                  .filter(SocketChecks::isSpecial)
                  .map(SocketChecks::dead)
                  .orElse(
                      tried.orElse(candidates.get(0))
                          + " is not a socket: name the daemon's socket_path, which ends in .sock by default"));
      case DENIED ->
          findings.fail(
              "permissions",
              tried.flatMap(SocketChecks::denial).orElse(String.valueOf(failure.getMessage())));
      case BAD_SETTING, BUSY, NO_RESOURCES ->
          findings.fail("socket", String.valueOf(failure.getMessage()));
    }
  }

  private static String dead(Path socket) {
    try {
      if (Mounts.isMountPoint(socket)) {
        return socket
            + " is mounted as a file, so it leads only to the daemon that ran when it was mounted, which has since stopped or restarted: mount the socket's folder instead";
      }
    } catch (IOException unknown) {
      return "nothing answers at " + socket;
    }
    return "%s is left by a daemon that has died: its log may say why. To recover, %s"
        .formatted(socket, START);
  }

  private static String absent(List<Path> candidates, Optional<Path> configured) {
    String places = String.join(" or ", candidates.stream().map(Path::toString).toList());
    return configured
        .filter(path -> !candidates.contains(path) && Files.exists(path))
        .map(
            path ->
                "programs look at %s, but socket_path is %s: set MPXYD_SOCKET to that"
                    .formatted(places, path))
        .orElse(
            "no daemon runs at %s: %s. If its socket_path is elsewhere, set MPXYD_SOCKET; in a container, mount the socket's folder"
                .formatted(places, START));
  }

  private static boolean isSpecial(Path path) {
    return !Files.isRegularFile(path) && !Files.isDirectory(path);
  }

  /**
   * What stands in the way is the deepest thing that we can see: the socket, or a closed folder.
   */
  private static Optional<String> denial(Path socket) {
    for (Path at = socket.toAbsolutePath(); at != null; at = at.getParent()) {
      if (Files.exists(at)) {
        try {
          return Optional.of(denial(at, Files.readAttributes(at, PosixFileAttributes.class)));
        } catch (IOException changed) {
          return Optional.empty();
        }
      }
    }
    return Optional.empty();
  }

  private static String denial(Path obstacle, PosixFileAttributes facts) {
    boolean folder = facts.isDirectory();
    String group = facts.group().getName();
    String user = user();
    boolean groupMay =
        facts
            .permissions()
            .contains(folder ? PosixFilePermission.GROUP_EXECUTE : PosixFilePermission.GROUP_WRITE);
    String fix;
    if (groupMay && !group.equals("root")) {
      fix =
          "as root, run 'usermod -aG %s %s', then log in again. A container needs that group's number"
              .formatted(group, user);
    } else if (folder) {
      fix = "as its owner, run 'chmod a+x %s'".formatted(obstacle);
    } else {
      fix =
          "set socket_group to a group of this user's and socket_mode to 0660, and restart the daemon";
    }
    return "user %s may not %s %s (%s %s:%s): %s"
        .formatted(
            user,
            folder ? "enter the folder" : "use the socket",
            obstacle,
            PosixFilePermissions.toString(facts.permissions()),
            facts.owner().getName(),
            group,
            fix);
  }

  private static String user() {
    return new Users().name(Integer.toUnsignedLong(SocketPaths.ownUid()));
  }
}
