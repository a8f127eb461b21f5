package io.mpxyd.test.links;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.Namespaces;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Daemons in networks of their own, with what real ones have between them. */
@Tag("slow")
class RealNetworksTest extends LinksTestBase {
  private static final int LARGE = 1 << 20;
  private static final String PRIVATE = "172.17.0.2";

  private Namespaces networks;

  @BeforeEach
  void makeNetworks() throws Exception {
    networks = closeLater(new Namespaces()).create("nft");
  }

  @Test
  void whereLargePacketsAreDroppedARequestFailsAndItAndDoctorBlameTheMtu() throws Exception {
    for (int network = 1; network <= 2; network++) {
      networks.run(network, "ip link set wire mtu 9000");
      filter(network, "input", "ip length > 1500 drop");
    }
    Host near = start(1, Namespaces.LISTEN, "fabric_timeout_ms 6000");
    Host far = start(2, Namespaces.LISTEN, "fabric_timeout_ms 6000");
    Adapter from = open(near);
    Adapter to = open(far);
    Pair pair = connect(from, PLAIN, to, PLAIN);
    assertWorks(pair);

    pair.client()
        .postWrite(
            0, from.allocate(LARGE), 0, LARGE, to.allocate(LARGE).grant(Access.WRITE).handle(), 0);

    assertEnds(pair.client(), Reason.LOST, ErrorCode.PEER_LOST, "MTU", "fabric_timeout_ms");
    assertThat(doctorsFailures(networks.inside(1), near, "192.0.2.2"))
        .singleElement()
        .asString()
        .contains("MTU");
  }

  @Test
  void daemonsWithTheSameAddressBehindTheirOwnNatsAreToldApart() throws Exception {
    String timeout = "fabric_timeout_ms 18000";
    Host hub = start(2, "fabric_listen 192.0.2.2", timeout);
    Host first = startBehindNat(1, "192.0.2.11", timeout);
    Host second = startBehindNat(2, "192.0.2.12", timeout);
    Adapter atHub = open(hub);
    Adapter atSecond = open(second);
    Duet duet = new Duet(open(first), "192.0.2.2", atHub);
    duet.start(4).finish();

    filter(1, "input", "drop");
    hub.process().awaitErr("it was cut");
    Pair other = connect(atSecond, PLAIN, atHub, PLAIN);
    // The first can no longer dial, so the hub must, at its alias.
    filter(1, "output", "tcp dport 6868 drop");
    networks.run(1, "nft delete table ip wall_input");

    duet.start(20).finish();
    assertThat(other.server().peer().host()).isEqualTo("192.0.2.12");
    assertThat(hub.process().err()).doesNotContain("restarted");
  }

  @Test
  void aLinkLocalAddressWorksWithItsZone() throws Exception {
    for (int network = 1; network <= 2; network++) {
      networks.run(network, "ip address add fe80::" + network + "/64 dev wire nodad");
    }
    Host near = start(1, "fabric_listen fe80::1%wire");
    Listener listener = open(start(2, "fabric_listen [fe80::2%wire]:6868")).listen(7000);

    assertWorks(connect(open(near), PLAIN, Address.parse("fe80::2%wire/7000"), listener, PLAIN));
  }

  @Test
  void doctorWithNoNetworkOfItsOwnGivesTheCauseThatTheDaemonFound() throws Exception {
    Host near = start(1, Namespaces.LISTEN);
    List<String> noNetwork = List.of("unshare", "--net");

    assertThat(doctorsFailures(noNetwork, near, "192.0.2.2"))
        .singleElement()
        .asString()
        .contains("is closed", "start mpxyd there");
    assertThat(doctorsFailures(noNetwork, near, "198.51.100.1"))
        .singleElement()
        .asString()
        .contains("no route");
  }

  private Host start(int network, String... lines) throws IOException {
    return closeLater(Host.configured(lines)).launch(networks.inside(network));
  }

  private Host startBehindNat(int network, String alias, String timeout) throws Exception {
    networks.run(network, "ip link set lo up");
    networks.run(network, "ip address add " + PRIVATE + "/32 dev lo");
    networks.run(network, "ip address add " + alias + "/24 dev wire");
    networks.run(
        network,
        ("nft add table ip nat { chain in { type nat hook prerouting priority -100 ; ip daddr %s dnat to %s ; } ;"
                + " chain out { type nat hook postrouting priority 100 ; ip saddr %2$s snat to %1$s ; } ; }")
            .formatted(alias, PRIVATE));
    return start(network, "fabric_listen " + PRIVATE, "fabric_alias " + alias, timeout);
  }

  private void filter(int network, String hook, String rule) throws Exception {
    networks.run(
        network,
        "nft add table ip wall_%s { chain one { type filter hook %1$s priority 0 ; %s ; } ; }"
            .formatted(hook, rule));
  }

  private List<String> doctorsFailures(List<String> prefix, Host daemon, String host)
      throws Exception {
    Stream<Object> doctor =
        Stream.of(
            Program.ROOT.resolve("bin/mpxy"), "doctor", host, "--socket", daemon.ready().socket);
    Program run = closeLater(Program.start(Stream.concat(prefix.stream(), doctor).toArray()));
    return run.exits(1).out().lines().filter(line -> line.startsWith("FAIL")).toList();
  }
}
