package io.mpxyd.test.streams;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.tools.Program;
import io.mpxyd.test.verbs.OrdinaryUser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The two commands, across a link that is cut. */
@Tag("slow")
class CatAndForwardTest extends StreamsTestBase {
  private static final byte[] LARGE = bytes(10 * MIB);

  @TempDir Path folder;

  @BeforeEach
  void startDaemons() throws Exception {
    startBehindRelay();
  }

  @Test
  void aFolderCrossesByTar() throws Exception {
    Path inner = Files.createDirectories(folder.resolve("from/inner"));
    Files.write(inner.resolve("large"), LARGE);
    Files.write(inner.resolveSibling("empty"), EMPTY);
    Files.createDirectory(folder.resolve("to"));
    Program receiver =
        shell("mpxy cat --socket %s --listen 7000 </dev/null | tar -x -C to", far.socket);
    receiver.awaitErr("listening on");
    relay.cutAfter(3 * MIB);

    shell("tar -c -C from . | mpxy cat --socket %s %s/7000", near.socket, relay.address()).exits(0);

    receiver.exits(0);
    shell("diff -r from to").exits(0);
    assertThat(near.count(Counter.CONNECTIONS_RESUMED)).isPositive();
  }

  @Test
  void catPassesItsPeersEndOnAtOnceAndAKilledPeerIsNoEnd() throws Exception {
    Program receiver = shell("mpxy cat --socket %s --listen 7000 </dev/null", far.socket);
    receiver.awaitErr("listening on");
    shell("mkfifo in out").exits(0);
    Program sender =
        shell("exec mpxy cat --socket %s %s/7000 0<>in >out", near.socket, relay.address());
    shell("cat out && echo part >in").exits(0);
    Program.soon().until(() -> receiver.out().equals("part\n"));
    sender.signal("KILL");
    receiver.exits(1);
  }

  @Test
  void catAdmitsAnotherUserOnlyIfTold() throws Exception {
    OrdinaryUser other = new OrdinaryUser(folder);
    Files.setPosixFilePermissions(
        near.socket.getParent(), PosixFilePermissions.fromString("rwx--x--x"));
    Program own = shell("echo secret | mpxy cat --socket %s --listen 7000", far.socket);
    Program open =
        shell(
            "echo hello | mpxy cat --socket %s --listen 7001 --allow %d",
            far.socket, OrdinaryUser.UID);
    own.awaitErr("listening on");
    open.awaitErr("listening on");

    Program refused =
        closeLater(
            other.mpxy(List.of(), "cat", "--socket", near.socket, relay.address() + "/7000"));
    Program admitted =
        closeLater(
            other.mpxy(List.of(), "cat", "--socket", near.socket, relay.address() + "/7001"));

    assertThat(refused.exits(1).err()).contains("--allow " + OrdinaryUser.UID);
    assertThat(refused.out()).isEmpty();
    Program.soon().until(() -> admitted.out().equals("hello\n"));
    assertThat(shell("mpxy cat --socket %s local/7000 </dev/null", far.socket).exits(0).out())
        .isEqualTo("secret\n");
    assertThat(own.exits(0).err()).contains("refused user " + OrdinaryUser.UID);
  }

  @Test
  void curlFetchesFromANamespaceWithNoNetworkAndAnotherUsersDoesNot() throws Exception {
    need("root".equals(System.getProperty("user.name")), "root");
    List.of("curl", "nsenter", "setpriv", "ip").forEach(OrdinaryUser::needs);
    HttpServer server = HttpServer.create(Host.freeAddress(), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(200, LARGE.length);
            exchange.getResponseBody().write(LARGE);
          }
        });
    server.start();
    closeLater((AutoCloseable) () -> server.stop(0));
    String service =
        server.getAddress().getAddress().getHostAddress() + ":" + server.getAddress().getPort();
    shell("exec mpxy forward --socket %s --listen 80 %s", far.socket, service)
        .awaitErr("listening on");
    Program inside =
        shell(
            "exec unshare --net sh -c 'ip link set lo up && exec mpxy forward --socket %s 8080 %s/80'",
            near.socket, relay.address());
    assertThat(inside.awaitErr("listening on (\\S+)")).isEqualTo("127.0.0.1:8080");
    String curl =
        "nsenter --net --target "
            + inside.pid()
            + " %s curl -sS --noproxy '*' http://127.0.0.1:8080/";
    relay.cutAfter(3 * MIB);

    shell(curl + " -o fetched", "").exits(0);

    assertThat(folder.resolve("fetched")).hasBinaryContent(LARGE);
    assertThat(near.count(Counter.CONNECTIONS_RESUMED)).isPositive();
    assertThat(shell("! " + curl, "setpriv --reuid=" + OrdinaryUser.UID).exits(0).out()).isEmpty();
    assertThat(inside.err()).contains("refused user " + OrdinaryUser.UID);
  }

  private Program shell(String format, Object... arguments) throws IOException {
    String path = "PATH=" + Program.ROOT.resolve("bin") + ":" + System.getenv("PATH");
    return closeLater(
        Program.start(
            "env",
            "--chdir=" + folder,
            path,
            "bash",
            "-o",
            "pipefail",
            "-c",
            format.formatted(arguments)));
  }
}
