package io.mpxyd.test.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.config.ConfigSource;
import io.mpxyd.daemon.config.KeyFile;
import io.mpxyd.daemon.engine.Daemon;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.Snapshot;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.tools.monitor.Observer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** A daemon in this JVM, on loopback. Its engine can be held while the rest goes on. */
final class Node implements AutoCloseable {
  static final Duration WAIT = Duration.ofSeconds(30);

  final Path socket;
  final Daemon daemon;
  private final CountDownLatch released = new CountDownLatch(1);

  /** Nodes of one folder with the same name for their key have the same key. */
  Node(Path folder, String name, String key, String... more) throws IOException {
    socket = folder.resolve(name);
    daemon =
        Daemon.start(
            ConfigSource.of(Optional.of(configure(folder, name, key, more))).load().settings());
  }

  static Path configure(Path folder, String name, String key, String... more) throws IOException {
    if (Files.notExists(folder.resolve(key))) {
      KeyFile.generate(folder.resolve(key));
    }
    List<String> lines = new ArrayList<>(List.of(more));
    lines.add("fabric_timeout_ms 60000"); // A held engine must not lose its links.
    lines.addAll(
        List.of("socket_path " + name, "fabric_listen 127.0.0.1:0", "fabric_key_file " + key));
    return Files.write(folder.resolve(name + ".conf"), lines);
  }

  String host() {
    return IpAddresses.format(daemon.listening().get(0));
  }

  Adapter open(String name) {
    return Adapter.open(AdapterOptions.defaults().socket(socket).name(name));
  }

  Snapshot snapshot() {
    try (Observer observer = Observer.open(socket, "test")) {
      return observer.snapshot();
    }
  }

  List<Row.Endpoint> endpoints() {
    return snapshot().all(Row.Endpoint.class);
  }

  /** What waits for a snapshot runs on the engine, unless the snapshot was there first. */
  void holdEngine() throws InterruptedException {
    Thread caller = Thread.currentThread();
    CountDownLatch held = new CountDownLatch(1);
    Runnable hold =
        () -> {
          if (Thread.currentThread() != caller) {
            held.countDown();
            try {
              released.await();
            } catch (InterruptedException interrupt) {
              throw new IllegalStateException(interrupt);
            }
          }
        };
    CompletableFuture<Void> holding;
    do {
      holding = daemon.snapshot().thenRun(hold);
    } while (holding.isDone());
    assertThat(held.await(WAIT.toSeconds(), TimeUnit.SECONDS)).isTrue();
  }

  void releaseEngine() {
    released.countDown();
  }

  @Override
  public void close() {
    releaseEngine();
    daemon.close();
  }
}
