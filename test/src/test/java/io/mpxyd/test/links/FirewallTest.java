package io.mpxyd.test.links;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.Namespaces;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The kernel drops the packets between two daemons, each in a network of its own. */
class FirewallTest extends LinksTestBase {
  private static final String TIMEOUT = "fabric_timeout_ms 6000";

  @Test
  @Tag("slow")
  void aConnectionOutlastsAFirewallThatDropsItsLinksPackets() throws Exception {
    Namespaces networks = closeLater(new Namespaces()).create("nft");
    Host near = closeLater(Host.configured(Namespaces.LISTEN, TIMEOUT)).launch(networks.inside(1));
    Host far = closeLater(Host.configured(Namespaces.LISTEN, TIMEOUT)).launch(networks.inside(2));
    Duet duet = new Duet(open(near), "192.0.2.2", open(far));
    duet.start(20).finish();

    // Only one way, so that requests take effect whose answers never arrive.
    networks.run(
        2,
        "nft add table ip wall { chain in { type filter hook input priority 0 ; policy drop ; } ; }");
    duet.start(100);
    near.process().awaitErr("it was cut");
    networks.run(2, "nft delete table ip wall");

    duet.finish();
    assertThat(count(near, Counter.LINKS_OPENED)).isGreaterThan(1);
    assertThat(count(near, Counter.LINKS_LOST)).isZero();
  }
}
