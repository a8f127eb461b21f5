package io.mpxyd.test.verbs;

import static io.mpxyd.test.tools.Program.soon;
import static io.mpxyd.test.verbs.TwoNetworks.address;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Listener;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Debian's verbs programs, unchanged. With -Dverbs.cases=REGEX, only the cases that match. */
@Tag("slow")
class StockProgramsTest extends SystemTestBase {
  private static final int SERVER = 1;
  private static final Map<String, Integer> FIXED_PORTS = Map.of("dtest", 15828, "udaddy", 7174);
  private static final Pattern QPERF_BYTES = Pattern.compile("recv_bytes += +(\\d+)");
  private static final Pattern COMPLAINT =
      Pattern.compile("invalid data|mismatch|ERR|FAIL|[Ff]ailed|Couldn't|bad magic|verify:");

  private static final TwoNetworks HOSTS = new TwoNetworks();
  private static OrdinaryUser user;
  private static int nextPort = 20000;

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    user = new OrdinaryUser(folder);
    String line = "%s u2.0 nonthreadsafe default libdaplo%s.so.2 dapl.2.0 \"%s\" \"\"";
    Files.write(
        user.home.resolve("dat.conf"),
        List.of(
            line.formatted("scm", "scm", "mpxy0 1"),
            line.formatted("ucm", "ucm", "mpxy0 1"),
            line.formatted("cma", "fa", "wire 0")));
    HOSTS.start();
  }

  @AfterAll
  static void stop() throws Exception {
    HOSTS.close();
  }

  static Stream<Arguments> cases() {
    Pattern wanted = Pattern.compile(System.getProperty("verbs.cases", ""));
    return StockProgram.all().stream()
        .filter(each -> wanted.matcher(each.client()).find())
        .flatMap(each -> Stream.of(Arguments.of(each, 1), Arguments.of(each, 2)));
  }

  @ParameterizedTest(name = "{0}, from host {1}")
  @MethodSource("cases")
  void itPassesAndItsPayloadGoesThroughTheDaemons(StockProgram program, int host) throws Exception {
    OrdinaryUser.needs(program.name());
    int port = FIXED_PORTS.getOrDefault(program.name(), nextPort++);
    long[] before = {moved(SERVER), moved(host), HOSTS.count(host, Counter.REQUESTS_DONE)};

    Program server = serve(program.server(), port);
    Program client = start(host, program.client(), port);

    String said = output(client.exits(0));
    assertThat(said).containsPattern(program.success()).doesNotContainPattern(COMPLAINT);
    if (!program.name().equals("qperf")) { // Its server waits for the next client.
      server.exits(0);
    }
    assertThat(output(server)).doesNotContainPattern(COMPLAINT);
    long payload =
        QPERF_BYTES
            .matcher(said)
            .results()
            .mapToLong(match -> Long.parseLong(match.group(1)))
            .reduce(program.payloadBytes(), Math::max);
    if (program.isAtomic()) { // These are counted as requests, and not as bytes.
      assertThat(HOSTS.count(host, Counter.REQUESTS_DONE) - before[2])
          .isGreaterThanOrEqualTo(payload / Long.BYTES);
    } else {
      // A daemon that has both ends counts each byte twice.
      long least = payload * (host == SERVER ? 2 : 1);
      assertThat(moved(SERVER) - before[0]).as("bytes at the server").isGreaterThanOrEqualTo(least);
      assertThat(moved(host) - before[1]).as("bytes at the client").isGreaterThanOrEqualTo(least);
    }
  }

  @Test
  void devinfoShowsOneActiveDeviceWithTheLidOfItsAddress() throws Exception {
    assertThat(start(2, "ibv_devinfo -v", 0).exits(0).out())
        .containsOnlyOnce("hca_id:")
        .contains("mpxy0", "PORT_ACTIVE")
        .containsPattern("port_lid:\\s+" + 0x0202 + "\n");
  }

  @Test
  void aLinkThatIsCutUnderIbWriteBwResumesUnnoticed() throws Exception {
    String command = "ib_write_bw -F -p PORT -s 65536 -n 512";
    long resumed = resumed();
    long cuts = HOSTS.count(2, Counter.LINKS_CUT);
    long arrived = HOSTS.count(SERVER, Counter.BYTES_IN);
    int port = nextPort++;
    Program server = serve(command, port);
    // A quarter of the way through, so that the program cannot finish before the cut.
    HOSTS.networks.run(
        2,
        "nft add table ip cut { chain out { type filter hook output priority 0 ;"
            + " ip length > 1000 quota over 8 mbytes reject with tcp reset ; } ; }");
    Program client;
    try {
      client = start(2, command + " HOST", port);
      soon().until(() -> !client.isAlive() || HOSTS.count(2, Counter.LINKS_CUT) > cuts);
    } finally {
      HOSTS.networks.run(2, "nft delete table ip cut");
    }

    assertThat(output(client.exits(0)))
        .containsPattern("\n 65536 +512 ")
        .doesNotContainPattern(COMPLAINT);
    server.exits(0);
    assertThat(resumed()).isGreaterThan(resumed);
    assertThat(HOSTS.count(SERVER, Counter.BYTES_IN) - arrived).isEqualTo(512 * 65536);
  }

  @Test
  void aJavaProgramDialsANativeOneWhichStatShowsAsAnyOther() throws Exception {
    int port = nextPort++;
    Program server = serve("rdma_server -p PORT", port);
    assertThat(HOSTS.rows(SERVER, Row.Client.class))
        .filteredOn(client -> client.pid() == server.pid())
        .isNotEmpty()
        .allMatch(row -> row.uid() == OrdinaryUser.UID && row.name().contains("rdma_server"));
    Adapter adapter = open(HOSTS.daemon(2));

    exchange(adapter, adapter.connect(Address.parse(address(SERVER) + "/" + port), PATIENCE));

    assertThat(server.exits(0).out()).contains("end 0");
  }

  @Test
  void aNativeProgramDialsAJavaOne() throws Exception {
    Adapter adapter = open(HOSTS.daemon(SERVER));
    int port = nextPort++;
    Listener listener = adapter.listen(port);
    Program client = start(2, "rdma_client -p PORT -s HOST", port);

    exchange(adapter, listener.accept(PATIENCE, PLAIN));

    assertThat(client.exits(0).out()).contains("end 0");
  }

  /** Both of those programs send 16 bytes and receive 16. */
  private void exchange(Adapter adapter, Endpoint peer) {
    peer.postReceive(1, adapter.allocate(4096), 0, 64);
    peer.postSend(2, new byte[16]);
    assertThat(List.of(seen(peer).next(), seen(peer).next()))
        .filteredOn(entry -> entry.id() == 1)
        .singleElement()
        .matches(entry -> entry.failure() == null && entry.length() == 16);
  }

  private Program serve(String command, int port) throws Exception {
    Program server = start(SERVER, command, port);
    soon().until(() -> !server.isAlive() || HOSTS.listens(SERVER, port));
    assertThat(server.isAlive()).as("the server runs, after: %s", output(server)).isTrue();
    return server;
  }

  private Program start(int host, String command, int port) throws Exception {
    String filled = command.replace("HOST", address(SERVER)).replace("PORT", "" + port);
    return closeLater(HOSTS.run(user, host, filled));
  }

  /** The daemon that asked for the connection counts it, and that can be either. */
  private static long resumed() {
    return HOSTS.count(1, Counter.CONNECTIONS_RESUMED)
        + HOSTS.count(2, Counter.CONNECTIONS_RESUMED);
  }

  private static long moved(int host) {
    return HOSTS.count(host, Counter.BYTES_OUT) + HOSTS.count(host, Counter.BYTES_IN);
  }

  private static String output(Program program) {
    return program.out() + program.err();
  }
}
