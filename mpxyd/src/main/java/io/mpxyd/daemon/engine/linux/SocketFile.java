package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.config.HostSettings;
import io.mpxyd.protocol.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.UserPrincipalNotFoundException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The Unix socket at which clients attach. */
public record SocketFile(Path path, int fd) implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SocketFile.class);

  /** Replaces a dead daemon's socket, but no other file. */
  public static SocketFile open(HostSettings settings) throws IOException {
    Path path = settings.socket();
    removeIfDead(path);
    SocketFile socket;
    try {
      socket = new SocketFile(path, UnixSockets.listen(path, settings.acceptBacklog()));
    } catch (IOException failure) {
      throw new IOException(
          "cannot make the socket %s: %s. Set socket_path to a short path in a folder that the daemon may write"
              .formatted(path, failure.getMessage()),
          failure);
    }
    try {
      String group = settings.socketGroup();
      if (group != null) {
        setGroup(path, group);
      }
      Files.setAttribute(path, "unix:mode", settings.socketMode());
      return socket;
    } catch (IOException failure) {
      socket.close();
      throw failure;
    }
  }

  @Override
  public void close() {
    try {
      Files.deleteIfExists(path);
    } catch (IOException failure) {
      LOG.warn("cannot remove the socket {}: {}", path, failure.toString());
    }
    C.close(fd);
  }

  private static void setGroup(Path path, String group) throws IOException {
    try {
      Files.getFileAttributeView(path, PosixFileAttributeView.class)
          .setGroup(
              path.getFileSystem()
                  .getUserPrincipalLookupService()
                  .lookupPrincipalByGroupName(group));
    } catch (IOException failure) {
      String why =
          failure instanceof UserPrincipalNotFoundException
              ? "there is no such group. Create it"
              : "the daemon's user is not in it. Add the user to it";
      throw new IOException(
          "cannot give the socket to group '%s': %s, or change socket_group"
              .formatted(Text.printable(group), why),
          failure);
    }
  }

  private static void removeIfDead(Path path) throws IOException {
    if (!Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    String remedy = ": stop it, or set socket_path to another path";
    if (!Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
        .isOther()) {
      throw new IOException(path + " exists and is not a socket: set socket_path to another path");
    }
    if (!Files.isWritable(path)) {
      throw new IOException("the socket " + path + " belongs to another user's daemon" + remedy);
    }
    try {
      UnixSockets.connect(path).ifPresent(C::close);
    } catch (IOException nobodyListens) {
      Files.delete(path);
      return;
    }
    throw new IOException("another daemon is serving " + path + remedy);
  }
}
