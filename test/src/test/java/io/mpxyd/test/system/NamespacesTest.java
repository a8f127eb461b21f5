package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.test.tools.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two hosts in earnest: each daemon has a network of its own, and a veth pair joins them. */
class NamespacesTest extends SystemTestBase {
  @Test
  @Tag("slow")
  void sendAndReceiveMoveAFileBetweenTwoNetworkNamespaces(@TempDir Path folder) throws Exception {
    Namespaces networks = closeLater(new Namespaces()).create();
    Host sender = closeLater(Host.configured(Namespaces.LISTEN));
    Host receiver = closeLater(Host.configured(Namespaces.LISTEN));
    sender.launch(networks.inside(1));
    receiver.launch(networks.inside(2));
    byte[] contents = new byte[20 * MIB + 1];
    new Random(6868).nextBytes(contents);
    Path original = Files.write(folder.resolve("original"), contents);
    Path copy = folder.resolve("copy");

    Program receiving =
        closeLater(
            Host.launcher(
                networks.inside(2),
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
                networks.inside(1),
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
}
