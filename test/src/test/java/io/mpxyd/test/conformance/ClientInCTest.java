package io.mpxyd.test.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.mpxyd.embedded.EmbeddedDaemon;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.Request;
import io.mpxyd.test.tools.Program;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** examples/c, built with the system's compiler. */
class ClientInCTest {
  private static final int MESSAGES = 200;

  private static Path scenario;

  @BeforeAll
  static void compile(@TempDir Path folder) throws Exception {
    scenario = folder.resolve("scenario");
    String build =
        "cc -std=c11 -O2 -Wall -Wextra -Wpedantic -Werror -o \"$0\" \"$1\"/examples/c/*.c";
    assumeTrue(
        System.getenv("CI") != null || Files.isExecutable(Path.of("/usr/bin/cc")),
        "there is no C compiler");
    try (Program compiler = Program.start("sh", "-c", build, scenario, Program.ROOT)) {
      compiler.exits(0);
    }
  }

  @Test
  @Tag("slow")
  void itPassesAsAClient() throws Exception {
    assertThat(SuiteTest.run(0, "--client", "'" + scenario + "'"))
        .endsWith("\n\n9 passed, 0 failed\n");
  }

  @Test
  void itReceivesSendsAndWritesWithAJavaProgram() throws Exception {
    try (EmbeddedDaemon daemon = EmbeddedDaemon.start();
        Adapter adapter = Adapter.open(AdapterOptions.defaults().socket(daemon.socket()));
        Listener listener = adapter.listen(7000);
        Program client = Program.start("env", "MPXYD_SOCKET=" + daemon.socket(), scenario)) {
      Region target = adapter.allocate(4096);
      Region inbox = adapter.allocate(4096);
      byte[] handle = target.grant(Access.WRITE).handle().toBytes();
      Endpoint peer =
          listener.accept(Program.DEADLINE, EndpointOptions.defaults().privateData(handle));
      assertThat(peer.peerPrivateData()).asString(StandardCharsets.US_ASCII).isEqualTo("scenario");

      for (int i = 0; i < MESSAGES; i++) {
        byte[] message = ("message " + i).getBytes(StandardCharsets.US_ASCII);
        boolean write = i % 2 == 1;
        Request send = new Request().send(i).inline(message, 0, message.length).unsignalled();
        peer.postReceive(i, inbox, 0, 4096);
        peer.post(write ? send.immediate(i) : send);
        peer.completions().take(Completion::requireSuccess, Program.DEADLINE);

        assertThat(write ? target.buffer(i, message.length) : inbox.buffer(0, message.length))
            .isEqualTo(ByteBuffer.wrap(message));
      }
      peer.postSend(0, new byte[0]);
      client.exits(0);
    }
  }
}
