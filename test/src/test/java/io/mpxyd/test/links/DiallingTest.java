package io.mpxyd.test.links;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.test.system.Host;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where dials leave from, and whom they reach. */
class DiallingTest extends LinksTestBase {
  @ParameterizedTest(name = "the first dial goes to 127.0.0.{0}")
  @ValueSource(ints = {7, 8})
  void eachRailsLinkLeavesFromThatRailsAddress(int dialled) throws Exception {
    int port = Host.freeAddress().getPort();
    Host near = closeLater(Host.configured("fabric_listen 127.0.0.5:0,127.0.0.6:0")).embed();
    Host far =
        closeLater(Host.configured("fabric_listen 127.0.0.7:%d,127.0.0.8:%1$d".formatted(port)))
            .embed();

    new Duet(open(near), "127.0.0." + dialled + ":" + port, open(far)).start(4).finish();

    soon().until(() -> rows(far, Row.Link.class).size() == 2);
    soon().untilAsserted(() -> assertThat(linksTo(port)).containsExactlyInAnyOrder("5>7", "6>8"));
    assertThat(count(far, Counter.HANDSHAKES_FAILED)).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", "LOCALHOST", "[127.0.0.1]", "[::FFFF:127.0.0.1]"})
  void eachSpellingOfAHostReachesIt(String host) throws Exception {
    Host far = closeLater(Host.networked()).embed();

    new Duet(open(closeLater(Host.networked()).embed()), host + ":" + far.daemonPort(), open(far));
  }

  @Test
  void theWildcardMeansThisHost() throws Exception {
    Host host = closeLater(Host.networked()).embed();

    new Duet(open(host), "0.0.0.0:" + host.daemonPort(), open(host)).start(1).finish();
  }

  @ParameterizedTest
  @CsvSource({"-1, upgrade mpxyd on that host", "1, upgrade mpxyd on this host"})
  void aDaemonOfAnotherVersionIsRefusedWithTheSideToUpgrade(int newerBy, String remedy)
      throws Exception {
    Adapter adapter = open(closeLater(Host.networked()).embed());
    ServerSocket other = closeLater(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
    ByteBuffer hello = LinkHello.LAYOUT.allocate();
    LinkHello.MAGIC.put(hello, LinkFrames.MAGIC);
    LinkHello.MIN_VER.put(hello, LinkFrames.VERSION + newerBy);
    LinkHello.MAX_VER.put(hello, LinkFrames.VERSION + newerBy);

    var endpoint =
        adapter.startConnect(
            Address.parse("127.0.0.1:" + other.getLocalPort() + "/1"), PATIENCE, PLAIN);
    Socket stream = closeLater(other.accept());
    stream.getOutputStream().write(hello.array());

    assertEnds(endpoint, Reason.ABORTED, ErrorCode.UNSUPPORTED, remedy);
  }

  @Test
  @Tag("slow")
  void aReloadThatTakesAHostOutOfThePeersEndsItsLink() throws Exception {
    String address = IpAddresses.format(Host.freeAddress());
    Host far = closeLater(Host.configured("fabric_listen " + address, NO_TIMEOUT)).launch();
    Adapter from = open(closeLater(Host.networked(NO_TIMEOUT)).embed());
    Listener listener = open(far).listen(0);
    Pair pair = connect(from, PLAIN, listener.address(), listener, PLAIN);
    Path file = far.keyFile().resolveSibling("mpxyd.conf");

    Files.writeString(file, Files.readString(file) + "fabric_peers 127.0.0.9\n");
    far.process().signal("HUP");

    assertEnds(pair.server(), Reason.ABORTED, ErrorCode.NOT_PERMITTED, "fabric_peers");
    assertEnds(pair.client(), Reason.ABORTED, ErrorCode.NOT_PERMITTED);
    assertFails(
        ErrorCode.UNREACHABLE, () -> from.connect(listener.address(), PATIENCE), "fabric_peers");
  }

  /** The last bytes of the two addresses of each stream that stands to that port. */
  private static List<String> linksTo(int port) throws IOException {
    return Files.readAllLines(Path.of("/proc/self/net/tcp")).stream()
        .map(line -> line.strip().split(" +", -1))
        .filter(words -> words[2].endsWith(":%04X".formatted(port)) && words[3].equals("01"))
        .map(words -> words[1].charAt(1) + ">" + words[2].charAt(1))
        .toList();
  }
}
