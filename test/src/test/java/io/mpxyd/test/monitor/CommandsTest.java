package io.mpxyd.test.monitor;

import static io.mpxyd.test.monitor.Node.WAIT;
import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.mpxyd.channel.SocketPaths;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.test.service.Installation;
import io.mpxyd.test.service.ServiceTestBase;
import io.mpxyd.test.tools.Program;
import io.mpxyd.tools.monitor.Observer;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands and the metrics of one daemon process, which has a peer and a stalled endpoint. */
@Tag("slow")
class CommandsTest {
  private static final String NAME = "a\u001b[2J\n\"é";
  private static final String SHOWN = "a\\u001b[2J\\u000a\"é";

  @TempDir private static Path folder;
  private static Path socket;
  private static Program daemon;
  private static String metricsUrl;
  private static Node far;
  private static Adapter client;
  private static Adapter server;
  private static String manual;

  @BeforeAll
  static void start() throws IOException {
    manual = Files.readString(Program.ROOT.resolve("docs/monitoring.md"));
    Installation.openToAll(Installation.at(folder));
    socket = folder.resolve("near");
    Path file =
        Node.configure(folder, "near", "key", "metrics_listen 127.0.0.1:0", "socket_mode 0666");
    daemon = Program.start(folder.resolve("bin/mpxyd"), "-P", "-O", file);
    far = new Node(folder, "far", "key");
    metricsUrl = daemon.awaitErr("serving metrics on (\\S+)");
    client = Adapter.open(AdapterOptions.defaults().socket(socket).name(NAME));
    server = far.open("server");
    client.listen(7001);
    Listener listener = server.listen(7000);
    client
        .startConnect(listener.address(), WAIT, EndpointOptions.defaults())
        .postSend(1, new byte[8]);
    listener.accept(WAIT);
    try (Node stranger = new Node(folder, "stranger", "other-key")) {
      assertThatThrownBy(() -> client.connect(Address.parse(stranger.host() + "/1"), WAIT))
          .isInstanceOf(ProxyException.class);
    }
    try (Observer observer = Observer.open(socket, "test")) {
      soon().until(() -> !observer.snapshot().all(Row.Endpoint.class).get(0).stall().isEmpty());
    }
  }

  @AfterAll
  static void stop() throws IOException {
    daemon.close();
    far.close();
    client.close();
    server.close();
  }

  private static Program asNobody(Object... arguments) throws IOException {
    ServiceTestBase.require(SocketPaths.ownUid() == 0, "root");
    ServiceTestBase.requireProgram("setpriv");
    Stream<Object> prefix =
        Stream.of(
            "setpriv",
            "--reuid=65534",
            "--regid=65534",
            "--clear-groups",
            folder.resolve("bin/mpxy"));
    return Program.start(Stream.concat(prefix, Arrays.stream(arguments)).toArray());
  }

  @Test
  void theTablesShowTheStallAndKeepNamesAsText() throws Exception {
    try (Program stat = Program.mpxy("stat", "--socket", socket)) {
      assertThat(stat.exits(0).out())
          .containsPattern(Pattern.quote(far.host()) + " +tcp +up ")
          .containsPattern("connected .* no_peer_receive for \\d")
          .contains(SHOWN, "7001", "different cluster keys", "MCM_MX_SEND")
          .doesNotContain("\u001b");
    }
  }

  @Test
  void watchingGivesALineOfJsonEachTimeWithOnlyDocumentedFields() throws Exception {
    try (Program stat = Program.mpxy("stat", "--json", "--watch", "--socket", socket)) {
      soon().until(() -> stat.out().lines().count() >= 2);
      JsonNode json = new ObjectMapper().readTree(stat.out().lines().findFirst().orElseThrow());

      assertThat(json.at("/clients/0/name").asText()).isEqualTo(SHOWN);
      assertThat(json.at("/endpoints/0/stall").asText()).isEqualTo("no_peer_receive");
      assertThat(json.at("/disconnects/0/cause").asText()).isEqualTo("authentication_failed");
      List<String> fields = new ArrayList<>();
      json.fieldNames().forEachRemaining(fields::add);
      for (JsonNode value : json) {
        if (value.isArray()) {
          value.forEach(entry -> entry.fieldNames().forEachRemaining(fields::add));
        }
      }
      json.get("counters")
          .fieldNames()
          .forEachRemaining(name -> fields.add(name.startsWith("MCM_") ? "MCM_" : name));
      assertThat(fields).allSatisfy(field -> assertThat(manual).contains("`" + field + "`"));
    }
  }

  @Test
  void anotherUserSeesOnlyTheirOwnClients() throws Exception {
    try (Program own =
        asNobody("receive", "--port", 7002, "--out", "/dev/null", "--socket", socket)) {
      own.awaitErr("listening on");
      try (Program stat = asNobody("stat", "--json", "--socket", socket)) {
        JsonNode json = new ObjectMapper().readTree(stat.exits(0).out());

        assertThat(json.get("all_users").asBoolean()).isFalse();
        assertThat(json.get("clients").findValuesAsText("name")).containsExactly("mpxy receive");
        assertThat(json.get("listeners").findValuesAsText("port")).containsExactly("7002");
        assertThat(json.get("endpoints")).isEmpty();
        assertThat(json.get("disconnects")).isEmpty();
        assertThat(json.get("links")).hasSize(1);
      }
    }
  }

  @Test
  void pingNamesTheFabric() throws Exception {
    try (Program ping = Program.mpxy("ping", far.host(), "-c", 2, "--socket", socket)) {
      assertThat(
              ping.exits(0)
                  .out()
                  .lines()
                  .filter(line -> line.startsWith(far.host() + " answered over tcp in ")))
          .hasSize(2);
    }
  }

  @Test
  void theMetricsPassPromtoolAreDocumentedAndNameNoClient() throws Exception {
    String page = metrics();

    assertThat(page)
        .contains(
            "mpxyd_stalled_endpoints{reason=\"no_peer_receive\"} 1",
            "mpxyd_links{state=\"up\"} 1",
            "mpxyd_disconnects_total{cause=\"authentication_failed\"} 1")
        .doesNotContain("[2J");
    assertThat(page.lines().filter(line -> line.contains("127.0.0.1")))
        .as("only a daemon that has answered is named")
        .singleElement()
        .asString()
        .matches("mpxyd_peer_encrypted\\{peer=.*} 1.0");
    assertThat(
            page.lines().filter(line -> !line.startsWith("#")).map(line -> line.split("[{ ]")[0]))
        .allSatisfy(name -> assertThat(manual).contains("`" + name + "`"));

    ServiceTestBase.requireProgram("promtool");
    Path file = Files.writeString(folder.resolve("metrics"), page);
    try (Program promtool = Program.start("sh", "-c", "promtool check metrics <\"$0\"", file)) {
      promtool.exits(0);
    }
  }

  @Test
  void theAlertRulesPassTheirTestsAndUseMetricsThatExist() throws Exception {
    Path rules = Program.ROOT.resolve("packaging/src/prometheus");
    assertThat(
            Pattern.compile("expr: .*(mpxyd_[^\\[ ]+)")
                .matcher(Files.readString(rules.resolve("alerts.yml")))
                .results()
                .map(found -> found.group(1)))
        .hasSize(5)
        .allSatisfy(series -> assertThat(metrics()).contains("\n" + series + " "));
    ServiceTestBase.requireProgram("promtool");
    try (Program promtool =
        Program.start("promtool", "test", "rules", rules.resolve("alerts-test.yml"))) {
      promtool.exits(0);
    }
  }

  private static String metrics() throws IOException {
    try (var in =
        URI.create(metricsUrl).toURL().openConnection(java.net.Proxy.NO_PROXY).getInputStream()) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    }
  }

  @Test
  void aStoppedDaemonIsReportedInsteadOfWaitedFor() throws Exception {
    daemon.signal("STOP");
    try {
      assertThatThrownBy(() -> Observer.open(socket, "test"))
          .hasMessageContainingAll("is stuck", "kill -CONT");
    } finally {
      daemon.signal("CONT");
    }
  }

  @Test
  void theDoctorTellsAUserWithoutPermissionWhichGroupToJoin() throws Exception {
    ServiceTestBase.require(SocketPaths.ownUid() == 0, "root");
    try (Node closed = new Node(folder, "closed", "key", "socket_group daemon");
        Program doctor =
            asNobody("doctor", "--socket", closed.socket, "-O", folder.resolve("closed.conf"))) {
      assertThat(doctor.exits(1).out().lines().filter(line -> line.startsWith("FAIL")))
          .singleElement()
          .asString()
          .contains("permissions", "usermod -aG daemon nobody");
    }
  }
}
