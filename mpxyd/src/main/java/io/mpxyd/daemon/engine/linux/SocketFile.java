package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.config.FileFaults;
import io.mpxyd.daemon.config.HostSettings;
import io.mpxyd.protocol.Text;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.UserPrincipalNotFoundException;
import java.util.OptionalInt;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A Unix socket at which clients, or the administrator, attach.
 *
 * @param identity the file's inode, which no other file gets while the descriptor is open
 */
public record SocketFile(Path path, int fd, Object identity) implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SocketFile.class);
  private static final int S_IFMT = 0170000;
  private static final int S_IFSOCK = 0140000;
  private static final int ADMIN_BACKLOG = 16;

  /** Replaces a dead daemon's socket, but no other file. */
  public static SocketFile open(Path path, HostSettings settings) throws IOException {
    return open(path, settings, "socket_path");
  }

  /** Likewise, for this user alone. */
  public static SocketFile openForAdmin(Path path) throws IOException {
    return open(
        path,
        new HostSettings(
            path, null, 0600, ADMIN_BACKLOG, false, OptionalInt.empty(), OptionalInt.empty()),
        "admin_socket_path");
  }

  private static SocketFile open(Path path, HostSettings settings, String key) throws IOException {
    removeIfDead(path, key);
    int fd;
    try {
      fd = UnixSockets.listen(path, settings.acceptBacklog());
    } catch (IOException failure) {
      throw cannot("make", path, key, failure);
    }
    try {
      SocketFile socket = new SocketFile(path, fd, identity(path));
      socket.permit(settings);
      return socket;
    } catch (IOException failure) {
      C.close(fd);
      throw failure;
    }
  }

  /** False once the file has been removed, or replaced by another daemon's. */
  public boolean isInPlace() {
    try {
      return identity(path).equals(identity);
    } catch (IOException failure) {
      return !(failure instanceof NoSuchFileException);
    }
  }

  @Override
  public void close() {
    unlink();
    C.close(fd);
  }

  /** Removes the file if it is still ours. */
  public void unlink() {
    try {
      if (isInPlace()) {
        Files.deleteIfExists(path);
      }
    } catch (IOException failure) {
      LOG.warn("cannot remove the socket {}: {}", path, FileFaults.reason(failure));
    }
  }

  private static Object identity(Path path) throws IOException {
    return Files.getAttribute(path, "fileKey", NOFOLLOW_LINKS);
  }

  private void permit(HostSettings settings) throws IOException {
    try {
      String group = settings.socketGroup();
      if (group != null) {
        setGroup(group);
      }
      Files.setAttribute(path, "unix:mode", settings.socketMode());
    } catch (IOException failure) {
      unlink();
      throw failure;
    }
  }

  private void setGroup(String group) throws IOException {
    try {
      Files.getFileAttributeView(path, PosixFileAttributeView.class)
          .setGroup(
              path.getFileSystem()
                  .getUserPrincipalLookupService()
                  .lookupPrincipalByGroupName(group));
    } catch (IOException failure) {
      String why =
          switch (FileFaults.reason(failure)) {
            case "Operation not permitted" -> "the daemon's user is not in it. Add the user to it,";
            case "Invalid argument" -> "the daemon's user namespace does not map it. Map it,";
            default ->
                failure instanceof UserPrincipalNotFoundException
                    ? "there is no such group. Create it,"
                    : FileFaults.reason(failure) + ". Mend that,";
          };
      throw new IOException(
          "cannot give the socket to group '%s': %s or change socket_group"
              .formatted(Text.printable(group), why),
          failure);
    }
  }

  private static void removeIfDead(Path path, String key) throws IOException {
    if (!Files.exists(path, NOFOLLOW_LINKS)) {
      return;
    }
    if (((Integer) Files.getAttribute(path, "unix:mode", NOFOLLOW_LINKS) & S_IFMT) != S_IFSOCK) {
      throw new IOException(path + " exists and is not a socket: set " + key + " to another path");
    }
    String remedy = ": stop it, or set " + key + " to another path";
    try {
      UnixSockets.connect(path).ifPresent(C::close);
    } catch (AccessDeniedException denied) {
      throw new IOException(
          "the socket " + path + " belongs to another user's daemon" + remedy, denied);
    } catch (ConnectException nobodyListens) {
      try {
        Files.deleteIfExists(path);
        return;
      } catch (IOException failure) {
        throw cannot("replace", path, key, failure);
      }
    } catch (IOException failure) {
      throw cannot("replace", path, key, failure);
    }
    throw new IOException("another daemon is serving " + path + remedy);
  }

  private static IOException cannot(String verb, Path path, String key, IOException failure) {
    String why =
        FileFaults.explain(
            failure,
            "Create its folder, or set " + key,
            "Set " + key + " to a path in a folder that the daemon may write");
    return new IOException("cannot %s the socket %s: %s".formatted(verb, path, why), failure);
  }
}
