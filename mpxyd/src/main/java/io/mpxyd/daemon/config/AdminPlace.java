package io.mpxyd.daemon.config;

import io.mpxyd.channel.SocketPaths;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;

/**
 * Where the administrator's socket goes. It is never in the folder of the clients' socket, since
 * containers mount that, and root in one is often root.
 *
 * @param named empty if the daemon is to choose
 */
public record AdminPlace(boolean wanted, Optional<Path> named) {
  static final AdminPlace AUTO = new AdminPlace(true, Optional.empty());
  static final AdminPlace NONE = new AdminPlace(false, Optional.empty());
  private static final Path SYSTEM_FOLDER = Path.of("/run/mpxyd-admin");

  /** The path for the daemon with that socket for clients. Only a default folder is created. */
  public Path prepare(Path socket, Map<String, String> environment) throws IOException {
    if (named.isPresent()) {
      return named.get();
    }
    boolean system = SocketPaths.SYSTEM_FOLDER.equals(socket.getParent());
    List<Path> folders = new ArrayList<>();
    if (system || SocketPaths.isOwnFolder(SYSTEM_FOLDER)) {
      folders.add(SYSTEM_FOLDER);
    }
    SocketPaths.userFolders(environment).forEach(own -> folders.add(Path.of(own + "-admin")));
    folders.add(Path.of("/var/tmp/mpxyd-" + SocketPaths.ownUid() + "-admin"));
    for (Path folder : folders) {
      if (!isBeside(folder, socket) && claim(folder)) {
        // One folder serves all of a user's daemons.
        UUID name = UUID.nameUUIDFromBytes(socket.toString().getBytes(StandardCharsets.UTF_8));
        return system
            ? folder.resolve(socket.getFileName())
            : folder.resolve(name.toString().substring(0, 13) + ".sock");
      }
    }
    throw new IOException(
        "none of %s is this user's own and outside the folder of socket_path: set admin_socket_path"
            .formatted(folders));
  }

  /** Whether whoever has the socket's folder has that one too. */
  static boolean isBeside(Path folder, Path socket) {
    return real(folder).startsWith(real(Objects.requireNonNullElse(socket.getParent(), socket)));
  }

  private static Path real(Path path) {
    try {
      return path.toRealPath();
    } catch (IOException absent) {
      Path parent = path.getParent();
      return parent == null ? path : real(parent).resolve(path.getFileName()).normalize();
    }
  }

  private static boolean claim(Path folder) {
    try {
      Files.createDirectory(
          folder,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      return true;
    } catch (IOException presentOrForbidden) {
      return SocketPaths.isOwnFolder(folder) && Files.isWritable(folder);
    }
  }

  @Override
  public String toString() {
    return named.map(Path::toString).orElse(wanted ? "auto" : "none");
  }
}
