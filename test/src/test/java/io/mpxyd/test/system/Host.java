package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.config.ConfigSource;
import io.mpxyd.daemon.config.KeyFile;
import io.mpxyd.daemon.engine.Daemon;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.Snapshot;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** A daemon on loopback, in this JVM or in a process of its own, and its folder. */
public final class Host implements AutoCloseable {
  public final Path socket;
  private final Path folder;
  private final Path configuration;
  private Daemon embedded;
  private Program process;

  /** The lines are added to its configuration. All hosts start with the same key. */
  private Host(String... lines) throws IOException {
    folder = Files.createTempDirectory("host-");
    socket = folder.resolve("socket");
    List<String> all = new ArrayList<>(List.of("socket_path " + socket, "log_file stderr"));
    all.addAll(List.of(lines));
    if (all.stream().anyMatch(line -> line.startsWith("fabric_listen"))) {
      all.add("fabric_key_file key");
      Files.copy(Keys.CLUSTER, keyFile(), java.nio.file.StandardCopyOption.COPY_ATTRIBUTES);
    }
    configuration = Files.write(folder.resolve("mpxyd.conf"), all);
  }

  public static Host configured(String... lines) throws IOException {
    return new Host(lines);
  }

  /** One that other daemons can reach. */
  public static Host networked(String... lines) throws IOException {
    return new Host(
        Stream.concat(Stream.of("fabric_listen 127.0.0.1:0"), Stream.of(lines))
            .toArray(String[]::new));
  }

  /** For a daemon that restarts. On 127.0.0.1, an outgoing stream could take its port. */
  public static InetSocketAddress freeAddress() throws IOException {
    try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getByName("127.0.68.68"))) {
      return (InetSocketAddress) probe.getLocalSocketAddress();
    }
  }

  Host withOwnKey() throws IOException {
    Files.delete(keyFile());
    KeyFile.generate(keyFile());
    return this;
  }

  public Host embed() throws Exception {
    embedded = Daemon.start(ConfigSource.of(Optional.of(configuration)).load().settings());
    return this;
  }

  /** Stops the daemon in this JVM, and starts its successor. */
  public void embedAgain() throws Exception {
    embedded.close();
    embed();
  }

  public Host launch() throws IOException {
    return launch(List.of());
  }

  /** Starts the process, or starts it again, behind a command such as ip netns exec. */
  public Host launch(List<String> prefix) throws IOException {
    if (process != null) {
      process.close();
    }
    process = launcher(prefix, "mpxyd", "-P", "-O", configuration);
    return this;
  }

  /** With the optimising compiler, for measurements. */
  public Host launchAsShipped() throws IOException {
    return launchAsShipped(List.of());
  }

  public Host launchAsShipped(List<String> prefix) throws IOException {
    List<Object> command = new ArrayList<>(prefix);
    command.addAll(List.of("env", "--unset=MPXYD_JAVA_OPTS"));
    command.addAll(List.of(Program.ROOT.resolve("bin/mpxyd"), "-P", "-O", configuration));
    process = Program.start(command.toArray());
    return this;
  }

  /** Runs one of bin's programs, without the optimising compiler, which short runs only pay for. */
  static Program launcher(List<String> prefix, String name, Object... arguments)
      throws IOException {
    List<Object> command = new ArrayList<>(prefix);
    command.addAll(
        List.of(
            "env", "MPXYD_JAVA_OPTS=-XX:TieredStopAtLevel=1", Program.ROOT.resolve("bin/" + name)));
    command.addAll(List.of(arguments));
    return Program.start(command.toArray());
  }

  public Host ready() {
    if (process != null) {
      process.awaitErr("ready for clients");
    }
    return this;
  }

  public Program process() {
    return process;
  }

  public AdapterOptions options() {
    return AdapterOptions.defaults().socket(ready().socket).timeout(Program.DEADLINE);
  }

  public int daemonPort() {
    return embedded != null
        ? embedded.listening().get(0).getPort()
        : Integer.parseInt(process.awaitErr("listening for peers on 127.0.0.1:(\\d+)"));
  }

  /** A daemon in this JVM is watched by {@link DaemonFaults} instead. */
  public void assertNoInternalError() {
    if (process != null) {
      assertThat(process.err()).doesNotContain("internal error", "\tat ");
    }
  }

  @Override
  public void close() throws IOException {
    try (Program running = process;
        Daemon inside = embedded) {
      assertNoInternalError();
    } finally {
      try (Stream<Path> files = Files.list(folder)) {
        for (Path file : files.toList()) {
          Files.delete(file);
        }
      }
      Files.delete(folder);
    }
  }

  /** Of a daemon in this JVM. */
  public Snapshot snapshot() {
    return embedded.snapshot().join();
  }

  /** Of a daemon in this JVM. */
  public long count(Counter counter) {
    return snapshot().rows().stream()
        .filter(row -> row instanceof Row.Count count && count.name().equals(counter.name()))
        .mapToLong(row -> ((Row.Count) row).value())
        .sum();
  }

  public Path keyFile() {
    return folder.resolve("key");
  }

  private static final class Keys {
    static final Path CLUSTER =
        Path.of(System.getProperty("java.io.tmpdir"), "key-" + UUID.randomUUID());

    static {
      try {
        KeyFile.generate(CLUSTER);
        CLUSTER.toFile().deleteOnExit();
      } catch (IOException failure) {
        throw new UncheckedIOException(failure);
      }
    }
  }
}
