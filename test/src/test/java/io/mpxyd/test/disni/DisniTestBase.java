package io.mpxyd.test.disni;

import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.darpc.DaRPCEndpoint;
import com.ibm.darpc.examples.client.DaRPCClient;
import com.ibm.disni.verbs.RdmaProvider;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.cli.Options;
import org.slf4j.LoggerFactory;

/**
 * Two daemons that share a port number, and JVMs that have DiSNI, the agent and nothing of ours.
 */
abstract class DisniTestBase extends SystemTestBase {
  static final String NEAR = "127.0.68.1";
  static final String FAR = "127.0.68.2";

  Host near;
  Host far;

  void startDaemons(String... lines) throws Exception {
    int port = Host.freeAddress().getPort();
    near = closeLater(hostAt(NEAR, port, lines).embed());
    far = closeLater(hostAt(FAR, port, lines).embed());
  }

  Program run(Host host, Class<?> main, Object... arguments) throws IOException {
    List<Object> command =
        new ArrayList<>(
            List.of(
                "env",
                "--chdir=" + host.socket.getParent(), // DaRPC's client leaves a file.
                "MPXYD_SOCKET=" + host.socket,
                Path.of(System.getProperty("java.home"), "bin/java"),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-javaagent:" + Program.ROOT.resolve("mcm-disni/target/mcm-disni.jar"),
                "-cp",
                Stream.of(
                        Station.class,
                        RdmaProvider.class,
                        DaRPCEndpoint.class,
                        DaRPCClient.class,
                        Options.class,
                        LoggerFactory.class)
                    .map(DisniTestBase::homeOf)
                    .collect(Collectors.joining(":")),
                main.getName()));
    command.addAll(List.of(arguments));
    return closeLater(Program.start(command.toArray()));
  }

  /** Returns once it listens. */
  Program serve(Host host, Class<?> main, Object... arguments) throws IOException {
    Program server = run(host, main, arguments);
    Program.soon().until(() -> !server.isAlive() || listens(host));
    assertThat(server.isAlive()).as("the server runs, after: %s", server.err()).isTrue();
    return server;
  }

  private static boolean listens(Host host) {
    return host.snapshot().rows().stream()
        .anyMatch(row -> row instanceof Row.Listener listener && listener.port() == Station.PORT);
  }

  private static Host hostAt(String address, int port, String... lines) throws IOException {
    return Host.configured(
        Stream.concat(Stream.of("fabric_listen " + address + ":" + port), Stream.of(lines))
            .toArray(String[]::new));
  }

  private static String homeOf(Class<?> type) {
    try {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
    } catch (URISyntaxException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
