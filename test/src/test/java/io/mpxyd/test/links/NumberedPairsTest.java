package io.mpxyd.test.links;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.mpxyd.conformance.Catalogue;
import io.mpxyd.conformance.OwnDaemon;
import io.mpxyd.conformance.raw.DatagramRawPair;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.NumberedClient;
import io.mpxyd.conformance.raw.NumberedRawPair;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Case;
import io.mpxyd.conformance.run.Result;
import io.mpxyd.conformance.run.Runner;
import io.mpxyd.conformance.run.Subject;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.link.Datagram;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixAsync;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPairState;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.NumberedTraffic;
import io.mpxyd.test.system.Relay;
import io.mpxyd.test.tools.Program;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Numbered pairs on real daemons: finding each other, cuts, and meeting programs on the Java API.
 */
@Tag("slow")
class NumberedPairsTest extends LinksTestBase {
  private NumberedRawPair pairOn(Host host) {
    Trial trial = Trial.at(host.ready().socket, PATIENCE);
    closeLater((AutoCloseable) trial::end);
    return NumberedClient.open(trial).pair();
  }

  @Test
  void daemonsAtOnePortFindEachOtherByLidAndStatShowsTheNumbers() throws Exception {
    int port = Host.freeAddress().getPort();
    Host first = closeLater(Host.configured("fabric_listen 127.0.16.1:" + port)).embed();
    NumberedRawPair one = pairOn(first);
    NumberedRawPair other =
        pairOn(closeLater(Host.configured("fabric_listen 127.0.16.2:" + port)).embed());
    one.modify(one.toInit()).modify(byLid(one, other)).modify(one.toRts());
    other.modify(other.toInit()).modify(byLid(other, one)).modify(other.toRts());
    one.expectDeliveryTo(other);
    other.expectDeliveryTo(one);
    assertThat(rows(first, Row.Endpoint.class))
        .singleElement()
        .satisfies(
            row -> {
              assertThat(List.of(row.state(), row.peer()))
                  .containsExactly("connected", "127.0.16.2:" + port);
              assertThat(List.of(row.port(), row.peerPort(), row.sentBytes()))
                  .containsExactly((long) one.number, (long) other.number, 100L);
            });
  }

  @Test
  void daemonsAtOneAddressRefuseTheirLidAndFindEachOtherByGid() throws Exception {
    NumberedRawPair one = pairOn(closeLater(Host.networked()).embed());
    NumberedRawPair other = pairOn(closeLater(Host.networked()).embed());
    one.modify(one.toInit()).client.session.expectRefusal(byLid(one, other), MixStatus.EINVAL);
    NumberedRawPair.join(one, other);
    one.expectDeliveryTo(other);
  }

  @Test
  void aGidIsDialledOnlyIfFabricPeersAllowsIt() throws Exception {
    Host outside = closeLater(Host.networked()).embed();
    NumberedRawPair one = pairOn(closeLater(Host.networked("fabric_peers 127.0.68.0/24")).embed());
    Message step = one.toRtr(2).with(MixPairState.DEST_GID, 0, pairOn(outside).owner.gid);
    one.modify(one.toInit()).client.session.expectRefusal(step, MixStatus.EPERM);
    assertThat(outside.count(Counter.LINKS_OPENED) + outside.count(Counter.HANDSHAKES_FAILED))
        .isZero();
  }

  @Test
  void aDaemonWithNoPortPassesTheCasesForOneHost() throws Exception {
    Path socket = closeLater(Host.configured()).embed().socket;
    assertPasses(new Subject(socket, null, null, null), "MIX-102", "MIX-116", "MIX-125");
  }

  @Test
  void statCountsTheDatagramsThatAreDropped() throws Exception {
    Host here = closeLater(Host.networked("fabric_peers 127.0.0.1/32:1-65535")).embed();
    Host there = closeLater(Host.networked()).embed();
    DatagramRawPair near = DatagramRawPair.of(pairOn(here).owner).start();
    DatagramRawPair far = DatagramRawPair.of(pairOn(there).owner).start();
    byte[] forbidden = NumberedClient.gidOf(new InetSocketAddress("127.0.68.1", 6868));

    near.expectDeliveryTo(far);
    near.send(near.datagram(near.find(far), 1));
    near.send(near.datagram(near.find(far.pair().owner.gid, 0), 1));
    near.send(near.datagram(near.find(forbidden, 2), 1));

    Program.soon().until(() -> there.count(Counter.UD_OVERRUNS) == 1);
    assertThat(
            Stream.of(Counter.UD_RECEIVED, Counter.UD_REFUSED, Counter.BYTES_IN).map(there::count))
        .containsExactly(1L, 1L, 4096L);
    assertThat(
            Stream.of(Counter.UD_SENT, Counter.UD_UNREACHABLE, Counter.BYTES_OUT).map(here::count))
        .containsExactly(4L, 1L, 4099L);
    assertThat(rows(there, Row.Endpoint.class))
        .filteredOn(row -> row.state().equals("datagrams"))
        .extracting(Row.Endpoint::port, Row.Endpoint::receivedBytes)
        .containsExactly(tuple((long) far.pair().number, 4096L));
  }

  @Test
  void aPairHearsThatItsPeersDaemonWasStopped() throws Exception {
    NumberedRawPair near = pairOn(closeLater(Host.networked()).embed());
    Host there = closeLater(Host.networked()).launch();
    NumberedRawPair far = pairOn(there);
    NumberedRawPair.join(near, far);
    far.expectDeliveryTo(near);
    Posted receive = near.post(Work.receive());

    there.process().signal("TERM");

    near.expectFailure(receive, WcStatus.FLUSHED);
    near.owner.expectEvent(near.id, MixAsync.QP_FATAL);
  }

  @Test
  void datagramsOverTheBandwidthLimitAreDelayedAndNotLost() throws Exception {
    Host here = closeLater(Host.networked("limit_bandwidth 100KB/100KB")).embed();
    DatagramRawPair near = DatagramRawPair.of(pairOn(here).owner).start();
    DatagramRawPair far =
        DatagramRawPair.of(pairOn(closeLater(Host.networked()).embed()).owner).start();
    List<Posted> receives = Stream.generate(far::postReceive).limit(50).toList();
    Work datagram = near.datagram(near.find(far), Datagram.MTU);

    receives.forEach(each -> near.send(datagram));

    receives.forEach(each -> far.expectReceipt(each, near, datagram));
    assertThat(here.count(Counter.BANDWIDTH_STALLS)).isPositive();
  }

  @Test
  void theAdministratorCanAllowOtherUsers() throws Exception {
    assertPasses(closeLater(OwnDaemon.start("pairs_across_users 1")).subject(), "MIX-117");
  }

  @Test
  void aCutLinkGoesUnnoticed() throws Exception {
    Relay relay = closeLater(new Relay());
    Relay back = closeLater(new Relay());
    Host one = closeLater(Host.networked("fabric_alias " + back.address())).embed();
    Host other = closeLater(Host.networked("fabric_alias " + relay.address())).embed();
    back.leadTo(one.daemonPort());
    NumberedTraffic.run(one.socket, other.socket, relay.leadTo(other.daemonPort()));
    assertThat(one.count(Counter.CONNECTIONS_RESUMED) + other.count(Counter.CONNECTIONS_RESUMED))
        .isPositive();
  }

  @Test
  void aNumberedPairAndAJavaProgramConnectThroughAPort() throws Exception {
    Host javas = closeLater(Host.networked()).embed();
    NumberedRawPair pair = pairOn(closeLater(Host.networked()).embed()).startUnnamed();
    Adapter adapter = closeLater(Adapter.open(javas.options()));
    Listener listener = closeLater(adapter.listen(0));
    pair.client.session.send(Message.of(MixOp.CM_ANNEX));
    pair.connect(new InetSocketAddress("127.0.0.1", javas.daemonPort()), listener.address().port());
    Endpoint endpoint = listener.accept(PATIENCE);
    pair.expectEstablished(MixOp.CM_REP);
    Span room = pair.owner.keyed(8);
    Posted receive = pair.post(Work.receive(room));
    Region region = adapter.allocate(8);
    region.buffer().put(0, Span.pattern(1, 8));
    endpoint.postSend(1, region, 0, 8);
    pair.expectReceipt(receive, Work.send(room));
    room.expect("the message", Span.pattern(1, 8));
    endpoint.close();
    pair.expectEnded(Cause.CLOSED);
  }

  private static Message byLid(NumberedRawPair from, NumberedRawPair to) {
    return from.toRtr(to.number).with(MixPairState.DEST_LID, to.owner.lid);
  }

  private static void assertPasses(Subject subject, String... requirements) {
    List<Case> cases =
        Catalogue.all().stream()
            .filter(
                each ->
                    Stream.of(requirements).anyMatch(each::checks)
                        && each.needs().stream().allMatch(subject::has))
            .toList();
    assertThat(Runner.run(cases, subject, PATIENCE, result -> {}))
        .isNotEmpty()
        .allSatisfy(
            result ->
                assertThat(result.outcome()).as(result.detail()).isEqualTo(Result.Outcome.PASSED));
  }
}
