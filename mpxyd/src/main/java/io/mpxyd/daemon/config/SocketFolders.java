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
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Chooses and creates the folder of a socket that the configuration does not place. */
public final class SocketFolders {
  private static final Pattern DEFAULT_NAME = Pattern.compile("mpxyd-\\d+\\.sock(\\.pid)?");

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
      if (isUsable(folder)) {
        return folder;
      }
    }
    throw new BadValue(
        "none of the default folders can be used: %s is not writable, and %s is another user's or"
                .formatted(system, personal.get(personal.size() - 1))
            + " cannot be made. Set this key to a path in a folder of your own");
  }

  /**
   * Where this user's daemon may keep a socket or lock: there, and if that is one of the default
   * places, in the others too, since a logout moves the daemon from one to the next.
   */
  public List<Path> places(Path file) {
    Path name = file.getFileName();
    if (!personal.contains(file.getParent()) || !DEFAULT_NAME.matcher(name + "").matches()) {
      return List.of(file);
    }
    return Stream.concat(
            Stream.of(file),
            personal.stream().filter(SocketFolders::isUsable).map(folder -> folder.resolve(name)))
        .distinct()
        .toList();
  }

  /** The place, with its folder ready, for a socket or lock that has been removed. */
  public Path reclaim(Path file) throws IOException {
    Path place =
        places(file).stream().filter(each -> isUsable(folderOf(each))).findFirst().orElse(file);
    prepare(place);
    return place;
  }

  private static Path folderOf(Path file) {
    return Objects.requireNonNullElse(file.getParent(), file);
  }

  private static boolean isUsable(Path folder) {
    return SocketPaths.isOwnFolder(folder) || canCreate(folder);
  }

  private static boolean canCreate(Path folder) {
    Path parent = folder.getParent();
    return !Files.exists(folder, LinkOption.NOFOLLOW_LINKS)
        && parent != null
        && Files.isWritable(parent);
  }

  /** Makes sure of the socket's folder. Only a default one is created: another may be a typo. */
  public void prepare(Path socket) throws IOException {
    Path folder = folderOf(socket);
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
      String remedy = "Create it for the daemon's user, or set socket_path";
      throw new IOException(
          "cannot create " + folder + ": " + FileFaults.explain(fault, remedy, remedy), fault);
    }
  }
}
