package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.ListenOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What goes wrong leaves a line in the log of a daemon with default settings, but no flood. */
@Tag("slow")
class DefaultLogTest extends SystemTestBase {
  private Host host;
  private Adapter adapter;

  @BeforeEach
  void start() throws IOException {
    host = closeLater(Host.networked("fabric_timeout_ms 3000").launch());
    adapter = closeLater(Adapter.open(host.options().name("witness")));
  }

  @Test
  void aViolationAnAbortAKilledProgramAndAKilledDaemonEachLeaveALine() throws Exception {
    Host other = closeLater(Host.networked().launch());
    Adapter remote = open(other);
    Pair closed = connect(remote, PLAIN, adapter, PLAIN);
    closed.client().close();

    Pair violated = connect(remote, PLAIN, adapter, PLAIN);
    RemoteRegion readOnly = adapter.allocate(8).grant(Access.READ).handle();
    violated.client().postWrite(0, remote.allocate(8), 0, 8, readOnly, 0);
    awaitLine(violated.server(), "needs a right that its grant does not give");

    Pair aborted = connect(remote, PLAIN, adapter, PLAIN);
    aborted.client().abort();
    awaitLine(aborted.server(), "the peer aborted it");

    Program peer = closeLater(Program.smallJava(List.of(), BufferOwner.class, other.socket));
    Endpoint toKilled =
        adapter.connect(Address.parse(peer.awaitErr("listening on (\\S+)")), PATIENCE);
    peer.signal("KILL");
    awaitLine(toKilled, "exited or was killed");

    Pair lost = connect(remote, PLAIN, adapter, PLAIN);
    other.process().signal("KILL");
    awaitLine(lost.server(), "link_lost");
    assertThat(host.process().err()).doesNotContain(hex(closed.server()));
  }

  @Test
  void aFloodOfAbortsOrOfDistinctFaultsIsCutShortAndHidesNothingElse() throws Exception {
    for (int i = 0; i < 300; i++) {
      connect(adapter, PLAIN, adapter, PLAIN).client().abort();
      try (RawClient raw = new RawClient(host)) {
        raw.send(RawClient.hello(10 + i % 200, 250));
        raw.awaitHangUp();
      }
    }
    Listener full = adapter.listen(0, ListenOptions.defaults().backlog(1));
    Endpoint waiting = adapter.startConnect(full.address(), PATIENCE, PLAIN);

    assertFails(ErrorCode.BACKLOG_FULL, () -> adapter.connect(full.address(), PATIENCE));

    host.process().awaitErr("witness.*the listener's backlog is full");
    assertThat(host.process().err().lines()).hasSizeLessThan(100);
    waiting.abort();
  }

  private void awaitLine(Endpoint endpoint, String words) {
    host.process().awaitErr("witness.*" + hex(endpoint) + ".*" + words);
  }

  private static String hex(Endpoint endpoint) {
    return HexFormat.of().toHexDigits(endpoint.id());
  }
}
