package io.mpxyd.test.links;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Names with several addresses, and names that change, in a program with its own hosts file. */
@Tag("slow")
class NamesTest extends LinksTestBase {
  private static final String REFUSING = "127.0.0.2";
  private static final String MUTE = "127.0.0.3";
  private static final String LIVE = "127.0.68.68";

  @TempDir private Path folder;

  @ParameterizedTest(name = "the system''s resolver: {0}")
  @ValueSource(booleans = {true, false})
  void aNameReachesItsDaemonAtWhicheverAddressItHasNow(boolean system) throws Exception {
    int port = Host.freeAddress().getPort();
    Host near = closeLater(Host.networked(NO_TIMEOUT)).embed();
    closeLater(Host.configured("fabric_listen " + LIVE + ":" + port)).embed();
    closeLater(new ServerSocket(port, 8, InetAddress.getByName(MUTE)));
    Path hosts = Files.createFile(folder.resolve("hosts"));

    Program program =
        closeLater(
            Program.smallJava(using(hosts, system), Dialler.class, near.socket, hosts, port));

    // Only the daemon itself can say that it has no listener.
    assertThat(program.exits(0).out().lines())
        .containsExactly("UNREACHABLE", "NO_LISTENER", "UNREACHABLE", "UNREACHABLE", "NO_LISTENER");
  }

  private static List<String> using(Path hosts, boolean system) throws IOException {
    if (!system) {
      return List.of("env", "JAVA_TOOL_OPTIONS=-Djdk.net.hosts.file=" + hosts);
    }
    try (Program probe = Program.start("sh", "-c", "unshare --mount true && echo fit")) {
      soon().until(() -> !probe.isAlive());
      need(probe.out().contains("fit"), "root");
    }
    String mount =
        "mount --bind \"$0\" /etc/hosts && mount --bind \"$1\" /etc/nsswitch.conf && shift && exec \"$@\"";
    Path filesOnly = Files.writeString(hosts.resolveSibling("nsswitch.conf"), "hosts: files\n");
    return List.of("unshare", "--mount", "sh", "-c", mount, hosts.toString(), filesOnly.toString());
  }

  /** Gives a name other addresses before each connect, and prints how each ends. */
  static final class Dialler {
    private static final List<List<String>> ADDRESSES =
        List.of(
            List.of(),
            List.of(REFUSING, MUTE, LIVE),
            List.of(REFUSING),
            List.of(REFUSING, "127.0.0.4"),
            List.of(LIVE));

    private Dialler() {}

    public static void main(String[] args) throws IOException {
      try (Adapter adapter = Adapter.open(AdapterOptions.defaults().socket(Path.of(args[0])))) {
        for (List<String> addresses : ADDRESSES) {
          Files.write(Path.of(args[1]), addresses.stream().map(ip -> ip + " far_node").toList());
          try {
            adapter.connect(Address.parse("Far_Node.:" + args[2] + "/7000"), PATIENCE).close();
          } catch (ProxyException failure) {
            System.out.println(failure.code());
          }
        }
      }
    }
  }
}
