package io.mpxyd.daemon.config;

import io.mpxyd.channel.SocketPaths;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/** A temporary folder that takes the place of the default ones for one daemon's socket. */
public final class PrivateFolder implements AutoCloseable {
  /** Printable ASCII, and short enough to leave the socket's path within the kernel's 107 bytes. */
  private static final String FIT_PARENT = "/[ -~]{0,64}";

  private final Path path;
  private volatile boolean created;

  private PrivateFolder(Path path) {
    this.path = path;
  }

  /** Picks a name that nobody can guess. Creates nothing. */
  public static PrivateFolder choose() {
    String wanted = System.getProperty("java.io.tmpdir", "");
    boolean fit = wanted.matches(FIT_PARENT) && Files.isWritable(Path.of(wanted));
    String name = "mpxyd-" + HexFormat.of().toHexDigits(new SecureRandom().nextLong());
    return new PrivateFolder(Path.of(fit ? wanted : "/tmp", name));
  }

  public Path socket() {
    return path.resolve(SocketPaths.fileName(SocketPaths.DEFAULT_PORT_ID));
  }

  /** That file, with its socket in here unless it names another place. */
  public ConfigSource source(Path file) {
    return new ConfigSource(
        Optional.of(file),
        Optional.empty(),
        Optional.empty(),
        true,
        new SocketFolders(path, List.of(path)));
  }

  public boolean holds(Path socket) {
    return socket.startsWith(path);
  }

  /** Makes the folder. It and the socket go when the JVM exits, if they are still there. */
  public void create(Path socket) throws IOException {
    try {
      Files.createDirectory(
          path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    } catch (IOException fault) {
      String remedy = "Set -Djava.io.tmpdir to a writable folder with a short path";
      throw new IOException(
          "cannot create " + path + ": " + FileFaults.explain(fault, remedy, remedy), fault);
    }
    created = true;
    path.toFile().deleteOnExit();
    socket.toFile().deleteOnExit();
  }

  /** The daemon has removed its socket by now. */
  @Override
  public void close() {
    try {
      if (created) {
        Files.deleteIfExists(path);
      }
    } catch (IOException fault) {
      throw new UncheckedIOException(
          "cannot remove %s: %s. Keep other files out of it"
              .formatted(path, FileFaults.reason(fault)),
          fault);
    }
  }
}
