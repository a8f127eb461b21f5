package io.mpxyd.test.monitor;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.mpxyd.channel.SocketPaths;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.test.service.Installation;
import io.mpxyd.test.system.Background;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** mpxy top, evict and drain, and a reload of the limit, on a daemon process that has a peer. */
@Tag("slow")
class AdministrationTest extends SystemTestBase {
  @TempDir private Path folder;
  private Path socket;
  private Program daemon;
  private Adapter server;

  @BeforeEach
  void start() throws IOException {
    Installation.openToAll(Installation.at(folder));
    socket = Files.createDirectory(folder.resolve("run")).resolve("near");
    daemon = closeLater(Program.start(quick("mpxyd", "-P", "-O", configure()).toArray()));
    closeLater(
        () -> {
          daemon.signal("TERM");
          daemon.exits(0);
        });
    server =
        closeLater(
            closeLater(new Node(folder, "far", "key", "fabric_encryption off")).open("server"));
    daemon.awaitErr("ready for clients");
  }

  @ParameterizedTest
  @CsvSource({"endpoint, --client, id", "adapter, --pid, pid"})
  void topNamesAClientThatKeepsReconnectingAndEvictEndsItAlone(
      String fresh, String flag, String field) throws Exception {
    Pair bystander = connect(open("bystander"), PLAIN, server, PLAIN);
    Program flooder =
        closeLater(
            Program.smallJava(List.of(), Flooder.class, socket, serve(), fresh, "a\u001b[2J\nb"));
    soon().until(() -> flooder.err().lines().count() >= 3);
    assertWorks(bystander);

    JsonNode top = json(mpxy(0, "top", "--json"));

    JsonNode busiest = top.at("/clients/0");
    assertThat(busiest.get("name").asText()).isEqualTo("flooder");
    assertThat(busiest.get("pid").asLong()).isEqualTo(flooder.pid());
    assertThat(busiest.get("command").asText()).endsWith(fresh + " a\\u001b[2J\\u000ab");
    assertThat(busiest.get("sent_bytes").asLong()).isGreaterThanOrEqualTo(3L * Flooder.BYTES);
    assertThat(top.findValues("bytes_per_second"))
        .map(JsonNode::asLong)
        .filteredOn(rate -> rate > 0)
        .hasSize(3)
        .containsOnly(busiest.get("bytes_per_second").asLong());
    assertDocumented(top);
    assertThat(mpxy(0, "top").out())
        .containsPattern("COMMAND\n.* flooder ")
        .doesNotContain("\u001b");

    // Between two adapters it has no client, so this may need another try.
    soon()
        .until(
            () -> {
              try (Program evict =
                  launch(
                      List.of(),
                      "evict",
                      flag,
                      busiest.get(field),
                      "--reason",
                      "it floods\nthe link")) {
                soon().until(() -> !evict.isAlive());
                return flooder.awaitExit(Duration.ofSeconds(2));
              }
            });

    assertThat(flooder.err())
        .containsPattern("ended with DAEMON_LOST: .*evicted by .*: it floods.u000athe link");
    // A new adapter can be evicted before it has said its name.
    String name = fresh.equals("adapter") ? "(?:flooder)?" : "flooder";
    daemon.awaitErr(
        "client '%s' .*pid %d.* is evicted by .*: it floods.u000athe link"
            .formatted(name, flooder.pid()));
    assertWorks(bystander);
    assertThat(json(mpxy(0, "stat", "--json")).at("/departed/0/sent_bytes").asLong())
        .isGreaterThanOrEqualTo(busiest.get("sent_bytes").asLong());
  }

  @Test
  void anEvictedUserIsRefusedForTheTimeGivenWhateverIsReloaded() throws Exception {
    Pair pair = connect(server, PLAIN, open("victim"), PLAIN);
    int uid = SocketPaths.ownUid();

    mpxy(0, "evict", "--user", uid, "--for", "1h", "--reason", "asked twice");
    reload();

    assertEnds(pair.client(), Disconnect.Reason.LOST, ErrorCode.PEER_LOST, "evicted");
    assertEnds(
        pair.server(), Disconnect.Reason.LOST, ErrorCode.DAEMON_LOST, "uid " + uid, "asked twice");
    assertFails(
        ErrorCode.NOT_PERMITTED,
        () -> open("again"),
        "refuses this user for another 3",
        "asked twice");
    assertThat(json(mpxy(0, "stat", "--json")).at("/users/0/refused_seconds").asInt())
        .isBetween(3400, 3600);
    mpxy(0, "evict", "--user", uid, "--cancel");
    open("admitted");
    mpxy(0, "evict", "--user", uid, "--for", "300ms");
    soon().ignoreException(ProxyException.class).untilAsserted(() -> open("later"));
  }

  @Test
  void aDrainRefusesWhatIsNewAndEndsWhenTheLastClientDoes() throws Exception {
    Adapter last = open("the-last");
    Pair pair = connect(last, PLAIN, server, PLAIN);
    Listener here = last.listen(0);

    assertThat(mpxy(1, "drain", "--timeout", "0.2").out()).contains("the-last");
    Program drain = closeLater(launch(List.of(), "drain"));
    drain.awaitErr("the-last");
    reload();

    assertFails(ErrorCode.NOT_PERMITTED, () -> open("new"), "being drained");
    assertFails(ErrorCode.NOT_PERMITTED, () -> last.connect(serve(), PATIENCE), "being drained");
    assertFails(
        ErrorCode.NOT_PERMITTED, () -> server.connect(here.address(), PATIENCE), "being drained");
    assertThat(mpxy(0, "stat").out()).contains("being drained");
    assertWorks(pair);
    assertThat(drain.isAlive()).isTrue();
    last.close();
    assertThat(drain.exits(0).out()).contains("no client is left");
    assertFails(ErrorCode.NOT_PERMITTED, () -> open("new"), "being drained");
    mpxy(0, "drain", "--cancel");
    assertWorks(connect(open("new"), PLAIN, server, PLAIN));
    assertThat(daemon.err())
        .containsOnlyOnce("a drain is begun by")
        .contains("the drain is cancelled by");
  }

  @Test
  void neitherAnotherUserNorRootWithOnlyTheMountedFolderCanEvictOrDrain() throws Exception {
    need(SocketPaths.ownUid() == 0, "root");
    Pair pair = connect(open("roots"), PLAIN, server, PLAIN);
    assertWorks(pair);
    Path admin = adminSocket();
    List<Object> nobody = List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups");
    List<Object> contained =
        List.of(
            "unshare",
            "--mount",
            "--pid",
            "--fork",
            "--mount-proc",
            "sh",
            "-c",
            "mount -t tmpfs hidden \"$0\" && exec \"$@\"",
            admin.getParent());

    for (Object[] command : new Object[][] {{"evict", "--user", 0}, {"drain"}}) {
      assertThat(run(nobody, 1, command).err()).contains("only root and the daemon's user");
      assertThat(run(contained, 1, command).err()).contains("outside any container");
    }

    assertThat(run(contained, 1, "drain", "--admin-socket", socket).err())
        .contains("only through the admin socket");
    assertThat(Files.getPosixFilePermissions(admin))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    assertThat(admin.startsWith(socket.getParent())).isFalse();
    assertWorks(pair);
    JsonNode seen = json(run(nobody, 0, "top", "--json"));
    assertThat(seen.get("clients")).isEmpty();
    assertThat(seen.get("users")).isEmpty();
    assertThat(json(run(contained, 0, "top", "--json")).at("/clients/0/command").isNull()).isTrue();
  }

  @Test
  void mistakesChangeNothingAndARemovedAdminSocketComesBack() throws Exception {
    Pair pair = connect(open("stays"), PLAIN, server, PLAIN);
    Files.delete(adminSocket());
    soon().until(() -> Files.exists(adminSocket()));

    assertThat(mpxy(1, "evict", "--client", 9999, "--for", "1h").err())
        .contains("there is no client 9999");
    assertThat(mpxy(1, "evict", "--user", 54321).err()).contains("uid 54321 has no client");
    assertThat(mpxy(1, "evict", "--user", 1L << 32).err()).contains("no user '4294967296'");
    assertThat(mpxy(1, "evict", "--user", "no such").err()).contains("no user 'no such'");
    assertThat(mpxy(2, "evict", "--user", 0, "--for", "soon").err()).contains("not a duration");
    assertThat(mpxy(2, "evict").err()).contains("--client");

    assertWorks(pair);
    open("welcome");
  }

  @Test
  void aReloadedLimitDelaysWritesAndReadsBetweenHostsPastACloseAndFailsNone() throws Exception {
    int limit = 1 << 20;
    Adapter limited = open("limited");
    Region local = limited.allocate(Flooder.BYTES);
    Endpoint endpoint = limited.connect(serve(), PATIENCE);
    RemoteRegion remote = RemoteRegion.fromBytes(endpoint.peerPrivateData());
    reload("limit_bandwidth 1KiB");
    Pair near = connect(limited, PLAIN, limited, PLAIN);
    near.client()
        .postWrite(0, local, 0, limit, limited.allocate(limit).grant(Access.WRITE).handle(), 0);
    assertThat(seen(near.client()).successes(1)).containsExactly(0L);

    endpoint.postWrite(0, local, 0, 2 * limit, remote, 0);
    endpoint.postRead(1, local, 0, 2 * limit, remote, 0);
    soon()
        .untilAsserted(
            () ->
                assertThat(json(mpxy(0, "top", "--json")).at("/clients/0/stall").asText())
                    .isEqualTo("bandwidth_limit"));
    long started = System.nanoTime();
    reload("limit_bandwidth 1MiB/none");

    assertThat(endpoint.disconnect(Duration.ofSeconds(2)).reason())
        .isEqualTo(Disconnect.Reason.ORDERLY);
    assertThat(Duration.ofNanos(System.nanoTime() - started))
        .isGreaterThan(Duration.ofMillis(3700));
    assertThat(seen(endpoint).successes(2)).containsExactly(0L, 1L);
    assertThat(json(mpxy(0, "stat", "--json")).at("/clients/0/read_bytes").asInt())
        .isEqualTo(2 * limit);
  }

  private Path configure(String... more) throws IOException {
    List<String> lines =
        new ArrayList<>(
            List.of(
                "socket_path run/near",
                "socket_mode 0666",
                "fabric_encryption off",
                "fabric_listen 127.0.0.1:0",
                "fabric_key_file key"));
    lines.addAll(List.of(more));
    return Files.write(Node.configure(folder, "near", "key"), lines);
  }

  private void reload(String... more) throws Exception {
    int before = daemon.err().length();
    configure(more);
    daemon.signal("HUP");
    soon().until(() -> daemon.err().substring(before).contains("reloaded"));
  }

  private Path adminSocket() {
    return Path.of(daemon.awaitErr("the admin socket is (\\S+)"));
  }

  private Adapter open(String name) {
    return closeLater(Adapter.open(AdapterOptions.defaults().socket(socket).name(name)));
  }

  /** Gives each who connects a grant, until the server closes. */
  private Address serve() {
    byte[] handle =
        server.allocate(Flooder.BYTES).grant(Access.WRITE, Access.READ).handle().toBytes();
    Listener listener = server.listen(0);
    Background.run(
        () -> {
          ArrayDeque<Endpoint> accepted = new ArrayDeque<>();
          while (true) {
            ConnectionRequest request = listener.awaitRequest(PATIENCE).orElseThrow();
            try {
              accepted.add(request.accept(PLAIN.privateData(handle)));
            } catch (ProxyException withdrawn) {
              continue;
            }
            if (accepted.size() > 2) {
              accepted.remove().close();
            }
          }
        });
    return listener.address();
  }

  private Stream<Object> quick(String program, Object... arguments) {
    return Stream.concat(
        Stream.of(
            "env", "MPXYD_JAVA_OPTS=-XX:TieredStopAtLevel=1", folder.resolve("bin/" + program)),
        Stream.of(arguments));
  }

  private Program launch(List<Object> prefix, Object... arguments) throws IOException {
    return Program.start(
        Stream.of(prefix.stream(), quick("mpxy", arguments), Stream.of("--socket", socket))
            .flatMap(part -> part)
            .toArray());
  }

  private Program run(List<Object> prefix, int status, Object... arguments) throws Exception {
    return closeLater(launch(prefix, arguments)).exits(status);
  }

  private Program mpxy(int status, Object... arguments) throws Exception {
    return run(List.of(), status, arguments);
  }

  private static JsonNode json(Program program) throws IOException {
    return new ObjectMapper().readTree(program.out());
  }

  private static void assertDocumented(JsonNode json) throws IOException {
    String manual = Files.readString(Program.ROOT.resolve("docs/monitoring.md"));
    json.fieldNames().forEachRemaining(field -> assertThat(manual).contains("`" + field + "`"));
    for (JsonNode inner : json) {
      assertDocumented(inner);
    }
  }
}
