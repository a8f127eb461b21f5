package io.mpxyd.test.examples;

import static io.mpxyd.test.examples.Example.DEADLINE;
import static io.mpxyd.test.examples.Example.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.embedded.EmbeddedDaemon;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.Request;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(90)
class EmbeddedDaemonTest {
  @TempDir Path folder;

  /** This Java, and one of each other release from 17 on that is installed. */
  static List<Path> javas() throws IOException {
    Map<Integer, Path> byRelease = new HashMap<>(Map.of(Runtime.version().feature(), Example.JAVA));
    File[] homes = new File("/usr/lib/jvm").listFiles(home -> new File(home, "release").isFile());
    for (File home : homes == null ? new File[0] : homes) {
      Matcher version =
          Pattern.compile("JAVA_VERSION=\"(\\d+)")
              .matcher(Files.readString(home.toPath().resolve("release")));
      if (version.find() && Integer.parseInt(version.group(1)) >= 17) {
        byRelease.putIfAbsent(Integer.valueOf(version.group(1)), home.toPath().resolve("bin/java"));
      }
    }
    return List.copyOf(byRelease.values());
  }

  @ParameterizedTest
  @MethodSource("javas")
  void needsOnlyItsRequiredDependenciesAndCopesWithALongTemporaryFolder(Path java)
      throws Exception {
    assertThat(Example.ROOT.resolve("examples/target/lib").toFile().list())
        .contains("mpxyd.jar")
        .noneMatch(jar -> jar.matches(".*(picocli|logback|jackson|prometheus).*"));
    Path temporary = Files.createDirectory(folder.resolve("long".repeat(30)));
    try (Example example =
        new Example(
            java,
            List.of("-Djava.io.tmpdir=" + temporary),
            Map.of("TMPDIR", temporary.toString()),
            "SelfContained")) {
      assertThat(example.status()).as(example.err()).isZero();
      assertThat(example.out()).isEqualTo("Hello from this JVM\n");
      // SLF4J itself remarks that the application has chosen no logger.
      assertThat(example.err().lines()).allMatch(line -> line.startsWith("SLF4J(W): "));
      assertThat(temporary).isEmptyDirectory();
    }
  }

  @Test
  void eachHasItsOwnPortsAndAFolderThatOthersCannotEnter() throws IOException {
    try (EmbeddedDaemon one = EmbeddedDaemon.start();
        EmbeddedDaemon other = EmbeddedDaemon.start();
        Adapter first = Daemons.attach(one);
        Adapter second = Daemons.attach(other)) {
      assertThat(first.listen(7000).address()).isEqualTo(Address.local(7000));
      assertThatThrownBy(() -> second.connect(Address.local(7000), DEADLINE))
          .hasFieldOrPropertyWithValue("code", ErrorCode.NO_LISTENER);
      assertThat(Files.getPosixFilePermissions(one.socket().getParent()))
          .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    }
  }

  @Test
  void leavesNoFileThreadOrDescriptorBehind() throws IOException {
    converseAndClose(); // The JVM keeps some descriptors from the first use of a facility.
    Set<Thread> threads = Thread.getAllStackTraces().keySet();
    List<String> descriptors = descriptors();
    converseAndClose();
    soon()
        .untilAsserted(
            () -> {
              assertThat(Thread.getAllStackTraces().keySet())
                  .filteredOn(thread -> thread.getName().startsWith("mpxyd"))
                  .isSubsetOf(threads);
              assertThat(descriptors()).isSubsetOf(descriptors);
            });
  }

  private void converseAndClose() throws IOException {
    try (EmbeddedDaemon here = Daemons.networked(folder);
        EmbeddedDaemon there = Daemons.networked(folder);
        Adapter client = Daemons.attach(here);
        Adapter server = Daemons.attach(there)) {
      Listener listener = server.listen(0);
      Endpoint dialling =
          client.startConnect(listener.address(), DEADLINE, EndpointOptions.defaults());
      listener.accept(DEADLINE).post(new Request().receive(0));
      dialling.postSend(0, new byte[0]);
      dialling.completions().take(Completion::requireSuccess, DEADLINE);

      here.close();
      assertThat(here.socket().getParent()).doesNotExist();
      assertThatThrownBy(() -> client.listen(0))
          .hasFieldOrPropertyWithValue("code", ErrorCode.DAEMON_LOST);
    }
  }

  /** Sockets, epoll and event descriptors and shared memory: all that a daemon opens. */
  private static List<String> descriptors() throws IOException {
    List<String> open = new ArrayList<>();
    for (File descriptor : new File("/proc/self/fd").listFiles()) {
      try {
        open.add(descriptor.getName() + " " + Files.readSymbolicLink(descriptor.toPath()));
      } catch (NoSuchFileException closedMeanwhile) {
        // The listing's own, at least.
      }
    }
    open.removeIf(each -> !each.matches("\\d+ (socket:|anon_inode:|/memfd:).*"));
    return open;
  }

  @Test
  void aNamedSocketIsServedOnceAndCanBeServedAgainAfterARestart() throws IOException {
    Path socket = folder.resolve("d.sock");
    Path file = Daemons.file(folder, "socket_path " + socket);
    try (EmbeddedDaemon first = EmbeddedDaemon.start(file);
        Adapter old = Daemons.attach(first)) {
      assertThat(first.socket()).isEqualTo(socket);
      assertThatThrownBy(() -> EmbeddedDaemon.start(file))
          .isInstanceOf(UncheckedIOException.class)
          .hasMessageContainingAll("another daemon is serving " + socket, "socket_path");
      Region state = old.allocate(8);
      state.buffer().putLong(42);
      first.close();
      try (EmbeddedDaemon second = EmbeddedDaemon.start(file);
          Adapter fresh = Daemons.attach(second)) {
        first.close();
        assertThat(socket).exists();
        assertThat(fresh.allocate(8).buffer().put(state.buffer()).getLong(0)).isEqualTo(42);
      }
    }
    assertThat(folder.toFile().list()).containsExactly(file.getFileName().toString());
  }

  @Test
  void aBadFileIsRefusedWithItsCauseAndRemedy() throws IOException {
    assertRefused(folder.resolve("absent.conf"), "absent.conf");
    assertRefused(Daemons.file(folder, "fabric_listen 127.0.0.1:0"), "mpxy keygen");
    assertRefused(Daemons.file(folder, "socket_path " + folder.resolve("no/d.sock")), "Create it");
  }

  @Test
  void aStartThatFailsLateRemovesItsFolder() throws IOException {
    String usual = System.getProperty("java.io.tmpdir");
    try (EmbeddedDaemon holder = Daemons.networked(folder);
        Adapter adapter = Daemons.attach(holder)) {
      String taken = "127.0.0.1:" + adapter.listen(0).address().daemonPort();
      Path file =
          Daemons.file(
              folder, "fabric_listen " + taken, "fabric_key_file " + folder.resolve("cluster.key"));
      Path temporary = Files.createDirectory(folder.resolve("t"));
      System.setProperty("java.io.tmpdir", temporary.toString());
      assertRefused(file, "fabric_listen");
      assertThat(temporary).isEmptyDirectory();
    } finally {
      System.setProperty("java.io.tmpdir", usual);
    }
  }

  private static void assertRefused(Path file, String words) {
    assertThatThrownBy(() -> EmbeddedDaemon.start(file))
        .isInstanceOf(UncheckedIOException.class)
        .hasMessageContaining(words);
  }
}
