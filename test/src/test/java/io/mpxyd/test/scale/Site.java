package io.mpxyd.test.scale;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Listener;
import io.mpxyd.test.system.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** The daemon that is measured, and the one that its clients dial: another, or itself. */
record Site(Host near, Host far) implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofSeconds(30);

  static Site start(boolean local) throws IOException {
    Host near = Host.networked().launchAsShipped();
    return new Site(near, local ? near : Host.networked().launchAsShipped());
  }

  Adapter openNear() {
    return Adapter.open(near.options());
  }

  Adapter openFar() {
    return Adapter.open(far.options());
  }

  Address addressOf(Listener listener) {
    return isLocal() ? Address.local(listener.address().port()) : listener.address();
  }

  boolean isLocal() {
    return near.equals(far);
  }

  long pid() {
    return near.process().pid();
  }

  /** Resident and not shared: the heap, garbage included, and all that the JVM holds besides. */
  long privateBytes() throws IOException {
    return Files.readAllLines(Path.of("/proc/" + pid() + "/status")).stream()
        .filter(line -> line.startsWith("RssAnon:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
        .sum();
  }

  @Override
  public void close() throws IOException {
    try (Host other = isLocal() ? null : far) {
      near.close();
    }
  }
}
