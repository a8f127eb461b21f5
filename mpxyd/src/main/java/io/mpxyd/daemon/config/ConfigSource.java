package io.mpxyd.daemon.config;

import io.mpxyd.channel.SocketPaths;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where a configuration comes from: a file, and what the command line puts in place of its paths.
 *
 * @param file empty for {@link #DEFAULT_FILE}, which need not exist
 * @param logFile in place of {@code log_file}
 * @param lockFile in place of {@code lock_file}
 * @param personal whether to ignore the file's log and lock, which are usually root's
 */
public record ConfigSource(
    Optional<Path> file,
    Optional<String> logFile,
    Optional<Path> lockFile,
    boolean personal,
    SocketFolders folders) {
  public static final Path DEFAULT_FILE = Path.of("/etc/mpxyd.conf");

  /** A file, or the default one, with nothing put in place of its values. */
  public static ConfigSource of(Optional<Path> file) {
    return new ConfigSource(
        file, Optional.empty(), Optional.empty(), false, SocketFolders.of(System.getenv()));
  }

  /** Reads the file and the key file, and checks them against this host. Changes nothing. */
  public Configuration load() throws ConfigurationException {
    return new Resolver(read()).resolve();
  }

  /** The daemon's lock file, whatever else is wrong: a bad edit must not prevent a stop. */
  public Path locateLock() throws ConfigurationException {
    Values values = read();
    if (lockFile.isEmpty()
        && Stream.of(Keys.LOCK_FILE, Keys.SOCKET_PATH, Keys.PORT_ID).anyMatch(values::isFaulty)) {
      throw new ConfigurationException(values.faults());
    }
    Path own = values.get(Keys.LOCK_FILE);
    List<Path> places = new ArrayList<>(folders.places(own));
    if (lockFile.isEmpty()) {
      // The unit and -d keep the lock there, whatever the file says.
      Path besideSocket = Path.of(values.get(Keys.SOCKET_PATH) + ".pid");
      places.addAll(folders.places(besideSocket));
      if (values.place(Keys.SOCKET_PATH).isEmpty()) {
        // A user who has no daemon of their own means the host's, and must not hear that none runs.
        places.add(folders.system().resolve(besideSocket.getFileName()));
      }
    }
    return places.stream().filter(Files::exists).findFirst().orElse(own);
  }

  private Values read() throws ConfigurationException {
    boolean none = file.isEmpty() && !Files.exists(DEFAULT_FILE);
    Values values = none ? new Values() : ConfigFile.read(file.orElse(DEFAULT_FILE));
    if (values.find(Keys.SOCKET_PATH).isEmpty()) {
      placeSocket(values);
    }
    if (personal || values.find(Keys.LOCK_FILE).isEmpty()) {
      values.set(Keys.LOCK_FILE, Path.of(values.get(Keys.SOCKET_PATH) + ".pid"));
    }
    if (personal) {
      values.set(Keys.LOG_FILE, LogTarget.Standard.STDERR);
    }
    lockFile.ifPresent(path -> override(values, Keys.LOCK_FILE, "--lock-file", path.toString()));
    logFile.ifPresent(text -> override(values, Keys.LOG_FILE, "--log-file", text));
    return values;
  }

  private void placeSocket(Values values) {
    Path folder = SocketPaths.SYSTEM_FOLDER;
    try {
      folder = folders.choose();
    } catch (BadValue none) {
      values.fault(Keys.SOCKET_PATH, String.valueOf(none.getMessage()));
    }
    values.set(Keys.SOCKET_PATH, folder.resolve(SocketPaths.fileName(values.get(Keys.PORT_ID))));
  }

  private static <T> void override(Values values, Key<T> key, String flag, String text) {
    values.locate(key, flag);
    try {
      values.set(key, key.type().parser().apply(text, Path.of("").toAbsolutePath()));
    } catch (BadValue bad) {
      values.fault(key, "'" + text + "' " + bad.getMessage());
    }
  }
}
