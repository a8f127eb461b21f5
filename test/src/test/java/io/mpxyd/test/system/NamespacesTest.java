package io.mpxyd.test.system;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.test.tools.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two hosts in earnest: each daemon has a network of its own, and a veth pair joins them. */
class NamespacesTest extends SystemTestBase {
  private final String prefix = "mpxyd-" + ProcessHandle.current().pid() + "-";

  @Test
  void sendAndReceiveMoveAFileBetweenTwoNetworkNamespaces(@TempDir Path folder) throws Exception {
    try (Program probe =
        Program.start("sh", "-c", "command -v ip && unshare --net --mount true && echo fit")) {
      soon().until(() -> !probe.isAlive());
      need(probe.out().contains("fit"), "root, and ip from iproute2");
    }
    for (String name : List.of("1", "2")) {
      ip("netns add " + prefix + name);
      closeLater(() -> ip("netns delete " + prefix + name));
    }
    ip("link add wire netns %s1 type veth peer name wire netns %1$s2".formatted(prefix));
    Host sender = host("1");
    Host receiver = host("2");
    sender.launch(inside("1"));
    receiver.launch(inside("2"));
    byte[] contents = new byte[20 * MIB + 1];
    new Random(6868).nextBytes(contents);
    Path original = Files.write(folder.resolve("original"), contents);
    Path copy = folder.resolve("copy");

    Program receiving =
        closeLater(
            Host.launcher(
                inside("2"),
                "mpxy",
                "receive",
                "--port",
                7000,
                "--out",
                copy,
                "--socket",
                receiver.ready().socket));
    receiving.awaitErr("192.0.2.2/7000");
    closeLater(
            Host.launcher(
                inside("1"),
                "mpxy",
                "send",
                original,
                "192.0.2.2/7000",
                "--socket",
                sender.ready().socket))
        .exits(0);

    assertThat(Files.mismatch(original, copy)).isEqualTo(-1);
    receiving.exits(0);
    sender.process().awaitErr("linked with the daemon at 192.0.2.2");
  }

  /** Both have the same configuration, as a cluster's hosts would. */
  private Host host(String name) throws Exception {
    ip("-n %s%s address add 192.0.2.%2$s/24 dev wire".formatted(prefix, name));
    ip("-n %s%s link set wire up".formatted(prefix, name));
    return closeLater(Host.configured("fabric_listen 192.0.2.0/24"));
  }

  private List<String> inside(String name) {
    return List.of("ip", "netns", "exec", prefix + name);
  }

  private static void ip(String arguments) throws Exception {
    try (Program ip = Program.start((Object[]) ("ip " + arguments).split(" "))) {
      ip.exits(0);
    }
  }
}
