package io.mpxyd.test.service;

import static io.mpxyd.test.service.Host.read;
import static io.mpxyd.test.service.Host.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.SocketPaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A client with a uid that has no name, its own namespaces, and a read-only root. */
@Tag("slow")
class ContainerTest extends ServiceTestBase {
  private static final String GROUP = "54322";

  /** Arguments: an empty folder, the installation, the socket's folder, /tmp's flags, a command. */
  private static final String CONTAINER =
      """
      set -eu
      root=$1 app=$2 sockets=$3 flags=$4
      shift 4
      mount -t tmpfs root "$root"
      cd "$root"
      mkdir -p app native proc dev tmp run/mpxyd ".$JAVA_HOME"
      for folder in /usr /bin /sbin /lib /lib64 /etc "$JAVA_HOME"; do
        [ ! -d "$folder" ] || { mkdir -p ".$folder" && mount --rbind -o ro "$folder" ".$folder"; }
      done
      mount --bind -o ro "$app" app
      [ -z "$sockets" ] || mount --bind -o ro "$sockets" run/mpxyd
      for device in null random urandom; do
        touch dev/$device && mount --bind /dev/$device dev/$device
      done
      mount -t proc proc proc
      mount -t tmpfs -o "$flags" tmp tmp
      mount -t tmpfs native native
      mount -o remount,bind,ro "$root"
      exec unshare --root="$root" --wd=/ "$@"
      """;

  @BeforeEach
  void prepare() throws IOException {
    require(SocketPaths.ownUid() == 0, "root");
    requireProgram("setpriv");
    requireProgram("unshare");
    String folder = "io/mpxyd/test/service";
    Installation.copy(
        Installation.CHECKOUT.resolve("test/target/test-classes/" + folder),
        installation.resolve("classes/" + folder));
    Files.createDirectory(scratch.resolve("root"));
    Installation.openToAll(scratch);
    host.configure("socket_group " + GROUP);
  }

  @Test
  void aClientThatMountsTheSocketsFolderWorksAndAttachesAgainAfterARestart() throws Exception {
    Process daemon = host.serve();
    Process client = contain(host.socket.getParent().toString(), "exec");
    assertThat(attempt(client)).isEqualTo("moved");

    daemon.destroy();
    daemon.waitFor();
    assertThat(attempt(client)).startsWith("NO_DAEMON");
    host.serve();
    assertThat(attempt(client)).isEqualTo("moved");
  }

  @Test
  void aClientThatLacksAMountIsToldWhichOne() throws Exception {
    host.serve();
    assertThat(attempt(contain("", "exec")))
        .startsWith("NO_DAEMON")
        .contains("mount", "/run/mpxyd");
    assertThat(attempt(contain(host.socket.getParent().toString(), "noexec")))
        .startsWith("UNSUPPORTED")
        .containsIgnoringCase("mount")
        .contains("noexec", "-Djffi.extract.dir");
    Process mended =
        contain(host.socket.getParent().toString(), "noexec", "-Djffi.extract.dir=/native");
    assertThat(attempt(mended)).isEqualTo("moved");
  }

  private Process contain(String sockets, String tmpFlags, String... options) throws IOException {
    List<String> command = new ArrayList<>();
    command.addAll(List.of("setpriv", "--reuid=54321", "--regid=" + GROUP, "--clear-groups"));
    command.addAll(List.of("unshare", "--map-root-user", "--mount", "--ipc", "--net", "--pid"));
    command.addAll(List.of("--fork", "--kill-child", "sh", "-c", CONTAINER, "-"));
    command.addAll(List.of(scratch + "/root", installation.toString(), sockets, tmpFlags));
    command.addAll(
        List.of(System.getProperty("java.home") + "/bin/java", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of(options));
    command.addAll(List.of("-cp", "/app/classes:/app/lib/*", ContainedClient.class.getName()));
    return host.start(command, Map.of());
  }

  private String attempt(Process client) throws IOException {
    Path out = host.output(client, "out");
    int before = read(out).length();
    client.getOutputStream().write('\n');
    client.getOutputStream().flush();
    soon().until(() -> read(out).substring(before).endsWith("\n") || !client.isAlive());
    assertThat(client.isAlive()).as(read(host.output(client, "err"))).isTrue();
    return read(out).substring(before).strip();
  }
}
