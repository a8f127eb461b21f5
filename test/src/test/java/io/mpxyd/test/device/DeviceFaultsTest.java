package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.mpxyd.daemon.fabric.verbs.VerbsFabric;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.SystemTestBase;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** Daemons whose devices are absent, limited, out of reach or unplugged. */
@OnSoftRoce
class DeviceFaultsTest extends SystemTestBase {
  private static final String PATIENT = "fabric_timeout_ms 30000";

  @Test
  void aNamedDeviceThatIsAbsentStopsTheStartAndThoseThatArePresentAreListed() throws IOException {
    Host host = closeLater(Host.networked("verbs_device mlx5_7"));

    assertThatThrownBy(host::embed)
        .hasMessageContainingAll("verbs_device", "mlx5_7", "rxe0:1", "rxe1:1");
  }

  @Test
  void sizesAreCutToTheDeviceAndTheLogGivesThoseInUse() throws Exception {
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    Logger logger = (Logger) LoggerFactory.getLogger(VerbsFabric.class);
    log.start();
    logger.setLevel(Level.INFO);
    logger.addAppender(log);
    closeLater(() -> logger.detachAppender(log));

    Host near =
        on(
            "rxe0",
            "proxy_rx_depth 65536",
            "proxy_tx_depth 2",
            "mcm_ib_inline 100000",
            "mcm_depth 20000");

    assertThat(log.list.get(0).getFormattedMessage())
        .contains("512 WR and 2 WC slots", "16383 CM messages", "256 bytes inline");
    assertWorks(connect(open(near), PLAIN, open(on("rxe1")), PLAIN));
    assertThat(fabricsOf(near)).contains("verbs");
  }

  @Test
  void aPeerWithNoDeviceIsReachedByTcp() throws Exception {
    Host near = on("rxe0");

    assertWorks(connect(open(near), PLAIN, open(on("none")), PLAIN));

    assertThat(fabricsOf(near)).containsExactly("tcp");
  }

  @Test
  void aPortThatGoesDownBreaksItsEndpointsAndTheDaemonGoesOnByTcp() throws Exception {
    SpareDevice.plugIn();
    Host near = on(SpareDevice.NAME);
    Adapter from = open(near);
    Adapter to = open(on(SpareDevice.NAME));
    Pair pair = connect(from, PLAIN, to, PLAIN);
    assertWorks(pair);

    SpareDevice.unplug();

    assertEnds(pair.client(), Reason.LOST, ErrorCode.PEER_LOST, "down");
    assertEnds(pair.server(), Reason.LOST, ErrorCode.PEER_LOST, "down");
    assertWorks(connect(from, PLAIN, to, PLAIN));
    assertThat(near.count(Counter.VERBS_FALLBACKS)).isOne();
  }

  private Host on(String device, String... lines) throws Exception {
    String[] all =
        Stream.concat(Stream.of("verbs_device " + device, PATIENT), Stream.of(lines))
            .toArray(String[]::new);
    return closeLater(Host.networked(all).embed());
  }

  private static List<String> fabricsOf(Host host) {
    return host.snapshot().rows().stream()
        .flatMap(row -> row instanceof Row.Link link ? Stream.of(link.fabric()) : Stream.empty())
        .toList();
  }
}
