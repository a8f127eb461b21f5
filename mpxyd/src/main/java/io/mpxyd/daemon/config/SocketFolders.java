package io.mpxyd.daemon.config;

import io.mpxyd.channel.SocketPaths;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Chooses and creates the folder of a socket that the configuration does not place. */
public final class SocketFolders {
  private final Path system;
  private final List<Path> personal;

  SocketFolders(Path system, List<Path> personal) {
    this.system = system;
    this.personal = personal;
  }

  /** The folders in which clients look. */
  public static SocketFolders of(Map<String, String> environment) {
    return new SocketFolders(SocketPaths.SYSTEM_FOLDER, SocketPaths.userFolders(environment));
  }

  Path system() {
    return system;
  }

  /** The best folder that this user can use. Creates nothing. */
  Path choose() {
    if (Files.isDirectory(system) ? Files.isWritable(system) : canCreate(system)) {
      return system;
    }
    for (Path folder : personal) {
      if (SocketPaths.isOwnFolder(folder) || canCreate(folder)) {
        return folder;
      }
    }
    throw new BadValue(
        "none of the default folders can be used: %s is not writable, and %s is another user's or"
                .formatted(system, personal.get(personal.size() - 1))
            + " cannot be made. Set this key to a path in a folder of your own");
  }

  private static boolean canCreate(Path folder) {
    Path parent = folder.getParent();
    return !Files.exists(folder, LinkOption.NOFOLLOW_LINKS)
        && parent != null
        && Files.isWritable(parent);
  }

  /** Makes sure of the socket's folder. Only a default one is created: another may be a typo. */
  public void prepare(Path socket) throws IOException {
    Path folder = Objects.requireNonNullElse(socket.getParent(), socket);
    if (folder.equals(system) || personal.contains(folder)) {
      create(folder);
    }
    if (personal.contains(folder) && !SocketPaths.isOwnFolder(folder)) {
      throw new IOException(
          folder + " is not a folder of this user's. Remove it, or set socket_path");
    }
    if (!Files.isDirectory(folder)) {
      throw new IOException(
          "socket_path: there is no folder " + folder + ". Create it, or name another");
    }
  }

  /** Open to all whatever the umask, since the socket's own mode says who may attach. */
  private static void create(Path folder) throws IOException {
    var mode = PosixFilePermissions.fromString("rwxr-xr-x");
    try {
      Files.createDirectory(folder, PosixFilePermissions.asFileAttribute(mode));
      Files.setPosixFilePermissions(folder, mode);
    } catch (FileAlreadyExistsException present) {
      // It stays between runs, so that a container's mount of it does too.
    } catch (IOException fault) {
      throw new IOException(
          "cannot create %s: %s. Create it for the daemon's user, or set socket_path"
              .formatted(folder, FileFaults.reason(fault)),
          fault);
    }
  }
}
