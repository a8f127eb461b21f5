package io.mpxyd.test.examples;

import io.mpxyd.daemon.config.KeyFile;
import io.mpxyd.embedded.EmbeddedDaemon;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Embedded daemons that can reach each other over loopback. */
final class Daemons {
  private Daemons() {}

  /** Those of one folder share a cluster key. */
  static EmbeddedDaemon networked(Path folder) throws IOException {
    Path key = folder.resolve("cluster.key");
    if (Files.notExists(key)) {
      KeyFile.generate(key);
    }
    return EmbeddedDaemon.start(
        file(folder, "fabric_listen 127.0.0.1:0", "fabric_key_file " + key));
  }

  static Path file(Path folder, String... lines) throws IOException {
    return Files.write(Files.createTempFile(folder, "mpxyd-", ".conf"), List.of(lines));
  }

  static Adapter attach(EmbeddedDaemon daemon) {
    return Adapter.open(AdapterOptions.defaults().socket(daemon.socket()));
  }
}
