package io.mpxyd.embedded;

import io.mpxyd.daemon.config.Configuration;
import io.mpxyd.daemon.config.PrivateFolder;
import io.mpxyd.daemon.config.Settings;
import io.mpxyd.daemon.config.SocketFolders;
import io.mpxyd.daemon.engine.Daemon;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An engine, and the folder that was made for its socket. */
final class RunningDaemon implements EmbeddedDaemon {
  private static final Logger LOG = LoggerFactory.getLogger(EmbeddedDaemon.class);

  private final Daemon daemon;
  private final Path socket;
  private final PrivateFolder folder;

  private RunningDaemon(Daemon daemon, Path socket, PrivateFolder folder) {
    this.daemon = daemon;
    this.socket = socket;
    this.folder = folder;
  }

  static EmbeddedDaemon start(Optional<Path> file) {
    PrivateFolder folder = PrivateFolder.choose();
    try {
      Optional<Configuration> read =
          file.isPresent() ? Optional.of(load(file.get(), folder)) : Optional.empty();
      Settings settings =
          read.map(Configuration::settings).orElseGet(() -> Settings.localOnly(folder.socket()));
      Path socket = settings.host().socket();
      if (folder.holds(socket)) {
        folder.create(socket);
      } else {
        SocketFolders.of(System.getenv()).prepare(socket);
      }
      return new RunningDaemon(
          start(settings, read.flatMap(it -> it.adminPlace().named())), socket, folder);
    } catch (IOException fault) {
      try (folder) {
        throw new UncheckedIOException("cannot start mpxyd: " + fault.getMessage(), fault);
      }
    }
  }

  private static Daemon start(Settings settings, Optional<Path> adminSocket) throws IOException {
    Daemon daemon = Daemon.start(settings);
    try {
      if (adminSocket.isPresent()) {
        daemon.openAdminSocket(adminSocket.get());
      }
      return daemon;
    } catch (IOException fault) {
      daemon.close();
      throw fault;
    }
  }

  private static Configuration load(Path file, PrivateFolder folder) throws IOException {
    Configuration configuration = folder.source(file).load();
    configuration.warnings().forEach(LOG::warn);
    return configuration;
  }

  @Override
  public Path socket() {
    return socket;
  }

  @Override
  public void close() {
    try (folder) {
      daemon.close();
    }
  }

  @Override
  public String toString() {
    return "the embedded daemon at " + socket;
  }
}
