package io.mpxyd.test.system;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.test.tools.Program;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What waits is shown as stalled where it waits, and holds little of the daemon meanwhile. */
class StallsTest extends SystemTestBase {
  private static final RemoteRegion NOWHERE = new RemoteRegion(0, 0, 0);

  @ParameterizedTest
  @EnumSource(names = {"LOCAL", "TCP"})
  void everyKindOfRequestThatWaitsForAStoppedOwnerShowsAtItsRequester(Fabric fabric)
      throws Exception {
    Fabric.Hosts hosts = closeLater(fabric.start(new String[0], new String[0]));
    Program owner = closeLater(Program.smallJava(List.of(), BufferOwner.class, hosts.far().socket));
    Address address = Address.parse(owner.awaitErr("listening on (\\S+)"));
    Adapter near = open(hosts.near());
    Region local = near.allocate(BufferOwner.BYTES);
    List<Endpoint> all = Stream.generate(() -> near.connect(address, PATIENCE)).limit(5).toList();
    RemoteRegion handle = RemoteRegion.fromBytes(all.get(0).peerPrivateData());
    RegisteredMemoryTest.pause(owner);

    all.get(0).postRead(0, local, 0, 8, handle, 0);
    all.get(1).postWrite(0, local, 0, 8, handle, 0);
    all.get(2).post(request.fetchAndAdd(0, handle, 0, 1));
    // A send waits behind what the peer has yet to answer.
    all.get(3).postWrite(0, local, 0, 8, handle, 0);
    all.get(3).postSend(1, EMPTY);
    // More than the owner has staging for.
    all.get(4).postRead(0, local, 0, BufferOwner.BYTES, handle, 0);

    soon()
        .untilAsserted(() -> assertThat(stalls(hosts.near())).hasSize(5).containsOnly("no_answer"));
    assertThat(hosts.far().count(Counter.BYTES_OUT)).isZero();
    owner.signal("CONT");
    all.forEach(endpoint -> seen(endpoint).successes(1));
    soon()
        .untilAsserted(
            () ->
                assertThat(stalls(hosts.near()))
                    .containsExactly("", "", "", "no_peer_receive", ""));
    all.forEach(Endpoint::abort);
  }

  @Test
  void whileCompletionsAreBlockedNoMoreIsTakenUntilTheyAreDrained() throws Exception {
    Host host = closeLater(Host.configured().embed());
    Adapter adapter = open(host);
    int depth = 8192;
    EndpointOptions deep = PLAIN.sendDepth(depth).completions(adapter.createCompletionQueue(2));
    Pair pair = connect(adapter, deep, adapter, PLAIN);
    Pair other = connect(adapter, PLAIN, adapter, PLAIN);
    ids(1000).forEach(id -> pair.client().post(request.write(id, NOWHERE, 0)));
    soon().until(() -> host.count(Counter.REQUESTS_DONE) > 256);
    assertWorks(other);
    long taken = host.count(Counter.MCM_MX_WRITE);

    LongStream.range(1000, depth).forEach(id -> pair.client().post(request.write(id, NOWHERE, 0)));
    assertWorks(other);

    assertThat(host.count(Counter.MCM_MX_WRITE)).isEqualTo(taken);
    assertThat(seen(pair.client()).successes(depth)).isEqualTo(ids(depth));
  }

  @Test
  void aDisconnectStillDeliversAllThatWasPostedBehindBlockedCompletions() throws Exception {
    Host host = closeLater(Host.configured().embed());
    Adapter adapter = open(host);
    int depth = 4096;
    EndpointOptions deep = PLAIN.sendDepth(depth).completions(adapter.createCompletionQueue(2));
    Pair pair = connect(adapter, deep, adapter, PLAIN.receiveDepth(depth));
    ids(depth).forEach(id -> pair.client().postSend(id, EMPTY));
    ids(depth).forEach(id -> pair.server().post(request.receive(id)));

    pair.client().disconnect(PATIENCE);

    assertThat(seen(pair.server()).successes(depth)).isEqualTo(ids(depth));
  }

  private static List<String> stalls(Host host) {
    return host.snapshot().all(Row.Endpoint.class).stream()
        .filter(endpoint -> endpoint.port() > endpoint.peerPort())
        .map(Row.Endpoint::stall)
        .toList();
  }
}
