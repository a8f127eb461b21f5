package io.mpxyd.test.links;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Adapter;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.Relay;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two daemons with two rails. The first goes through a relay, and the second is direct. */
class RailsTest extends LinksTestBase {
  private final List<Duet> duets = new ArrayList<>();
  private Relay relay;
  private Host near;
  private Adapter from;
  private Adapter to;

  @BeforeEach
  void linkOnBothRails() throws Exception {
    relay = closeLater(new Relay());
    String listen = "fabric_listen 127.0.0.1:0,127.0.0.2:0";
    String peers = "fabric_peers 127.0.0.2:1-65535," + relay.address();
    near = closeLater(Host.configured(NO_TIMEOUT, listen, peers)).embed();
    Host far =
        closeLater(Host.configured(NO_TIMEOUT, listen, peers, "fabric_alias " + relay.address()))
            .embed();
    relay.leadTo(far.daemonPort());
    from = open(near);
    to = open(far);
    connect(1);
    soon().until(() -> endpointsByLink().size() == 2);
  }

  @Test
  void newConnectionsTakeIdleRailsInTurn() {
    connect(8);

    assertThat(endpointsByLink()).containsExactlyInAnyOrder(4L, 5L);
  }

  @Test
  void aDeadRailsConnectionsMoveToTheOtherAndItIsUsedAgainWhenItReturns() throws Exception {
    connect(3);
    relay.fallSilent();
    duets.forEach(duet -> duet.start(20));

    relay.refuse();

    duets.forEach(Duet::finish);
    assertThat(endpointsByLink()).containsExactly(4L);

    relay.cut();
    soon().until(() -> endpointsByLink().size() == 2);
    connect(2);
    long before = relay.carried();
    duets.forEach(duet -> duet.start(20).finish());

    assertThat(endpointsByLink()).containsExactlyInAnyOrder(5L, 1L);
    assertThat(relay.carried() - before).isGreaterThan(20_000);
  }

  private void connect(int count) {
    for (int i = 0; i < count; i++) {
      duets.add(new Duet(from, relay.address(), to));
    }
  }

  private List<Long> endpointsByLink() {
    return rows(near, Row.Link.class).stream().map(Row.Link::endpoints).toList();
  }
}
