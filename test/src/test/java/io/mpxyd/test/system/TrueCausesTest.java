package io.mpxyd.test.system;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.MessageChannel;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.test.tools.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the library and the statistics say of a wait or a refusal is what is really the matter. */
class TrueCausesTest extends SystemTestBase {
  private Host host;
  private Adapter adapter;

  @BeforeEach
  void attach() throws Exception {
    host = closeLater(Host.configured().embed());
    adapter = open(host);
  }

  @Test
  void aTimeOutTalksOfReceivesOnlyIfASendWaits() throws Exception {
    Program owner = closeLater(Program.smallJava(List.of(), BufferOwner.class, host.socket));
    Address address = Address.parse(owner.awaitErr("listening on (\\S+)"));
    List<Endpoint> endpoints =
        ids(5).stream().map(unused -> adapter.connect(address, PATIENCE)).toList();
    endpoints.forEach(endpoint -> closeLater(endpoint::abort));
    RemoteRegion handle = RemoteRegion.fromBytes(endpoints.get(0).peerPrivateData());
    Region region = adapter.allocate(8);
    owner.signal("STOP");
    soon().until(() -> isStopped(owner));

    endpoints.get(0).postRead(0, region, 0, 8, handle, 0);
    endpoints.get(1).postWrite(0, region, 0, 8, handle, 0);
    endpoints.get(2).post(new Request().fetchAndAdd(0, handle, 0, 1));
    endpoints.get(3).postSend(0, EMPTY);

    List<String> requests = List.of("a READ", "a write", "an atomic");
    for (int i = 0; i < requests.size(); i++) {
      assertThat(timeOut(endpoints.get(i)))
          .hasMessageContainingAll(requests.get(i), "may be stopped")
          .hasMessageNotContaining("receive");
    }
    assertThat(timeOut(endpoints.get(3))).hasMessageContainingAll("a send", "posts a receive");
    assertThat(timeOut(endpoints.get(4))).hasMessageContaining("only once a peer sends");
  }

  @Test
  void aFullMessageChannelIsAStallUntilItsPeerReceives() throws Exception {
    int messages = 300;
    byte[] message = new byte[64 << 10];
    Listener listener = adapter.listen(0);
    Background<MessageChannel> accepted =
        Background.call(() -> MessageChannel.accept(adapter, listener, PATIENCE));
    MessageChannel sender =
        closeLater(MessageChannel.connect(adapter, listener.address(), PATIENCE));
    MessageChannel receiver = closeLater(accepted.result());

    Background<Integer> sending =
        Background.call(
            () -> {
              ids(messages).forEach(unused -> sender.send(message));
              return messages;
            });

    soon().until(() -> stalls().equals(List.of("no_peer_receive")));
    ids(messages).forEach(unused -> receiver.receive(PATIENCE));
    sending.result();
    soon().until(() -> stalls().isEmpty());
  }

  @Test
  void aPathThatCannotBeASocketIsNotBlamedOnAMissingDaemon(@TempDir Path folder) throws Exception {
    Path file = Files.createFile(folder.resolve("file"));
    Path tooLong = Files.createFile(folder.resolve("f".repeat(110)));

    assertThat(assertFails(ErrorCode.NO_DAEMON, () -> openAt(file), "is not a socket"))
        .hasMessageNotContaining("start one");
    assertThat(assertFails(ErrorCode.INVALID_ARGUMENT, () -> openAt(tooLong), "shorter"))
        .hasMessageNotContaining("start one");
  }

  private static void openAt(Path socket) {
    Adapter.open(AdapterOptions.defaults().socket(socket)).close();
  }

  private ProxyException timeOut(Endpoint endpoint) {
    return assertFails(
        ErrorCode.TIMED_OUT, () -> endpoint.completions().take(seen(endpoint), MOMENT));
  }

  private static boolean isStopped(Program program) throws Exception {
    try (var threads = Files.list(Path.of("/proc/" + program.pid() + "/task"))) {
      for (Path thread : threads.toList()) {
        if (!Files.readString(thread.resolve("stat")).contains(") T ")) {
          return false;
        }
      }
      return true;
    }
  }

  private List<String> stalls() {
    return host.snapshot().all(Row.Endpoint.class).stream()
        .map(Row.Endpoint::stall)
        .filter(stall -> !Objects.requireNonNullElse(stall, "").isEmpty())
        .toList();
  }
}
