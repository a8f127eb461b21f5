package io.mpxyd.test.links;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.provider.Adapter;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.Registering;
import io.mpxyd.test.system.Relay;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two daemons, of which the near one dials the far one through a relay. */
class CutLinkTest extends LinksTestBase {
  private static final int CUTS = 50;

  private Relay relay;
  private Host near;
  private Host far;

  @ParameterizedTest(name = "registered: {0}")
  @ValueSource(booleans = {false, true})
  void cutsInMidStreamLoseRepeatAndReorderNothing(boolean registered) throws Exception {
    startDaemons(NO_TIMEOUT, false);
    Adapter from = registered ? Registering.insteadOfAllocating(open(near)) : open(near);
    Adapter to = registered ? Registering.insteadOfAllocating(open(far)) : open(far);
    List<Duet> duets = Stream.generate(() -> new Duet(from, relay.address(), to)).limit(3).toList();
    Random random = new Random(6868);

    for (int cut = 0; cut < CUTS; cut++) {
      relay.cutAfter(random.nextInt(cut % 2 == 0 ? 500 : 40_000));
      while (relay.isCutDue()) {
        duets.forEach(duet -> duet.start(8));
        duets.forEach(Duet::finish);
      }
    }

    duets.forEach(duet -> duet.start(8).finish());
    assertThat(count(near, Counter.LINKS_CUT)).isGreaterThanOrEqualTo(CUTS / 2);
  }

  @Test
  void theSideThatWasDialledRestoresTheLinkIfTheOtherCannot() throws Exception {
    startDaemons("fabric_timeout_ms 10000", true);
    Duet duet = connect();
    relay.fallSilent();
    duet.start(50);

    relay.refuse();

    duet.finish();
  }

  @Test
  void aLinkThatStaysDownBreaksBothSidesAfterTheTimeOut() throws Exception {
    startDaemons("fabric_timeout_ms 2000", false);
    Duet duet = connect();
    relay.refuse();

    duet.start(1);

    duet.dialler.assertBreaks("fabric_timeout_ms");
    duet.acceptor.assertBreaks("fabric_timeout_ms");
    relay.cut();
    connect();
  }

  @Test
  void theDiallerBreaksAtOnceWhenASuccessorAnswers() throws Exception {
    startDaemons(NO_TIMEOUT, false);
    Duet duet = connect();

    restartUnheard(far, duet);

    duet.dialler.assertBreaks("restarted");
    connect();
  }

  @Test
  void theDialledSideBreaksAtOnceWhenASuccessorCalls() throws Exception {
    startDaemons(NO_TIMEOUT, false);
    Duet duet = connect();

    restartUnheard(near, duet);
    connect();

    duet.acceptor.assertBreaks("restarted");
  }

  @Test
  void theDialledSideBreaksAtOnceWhenItsOwnDialFindsASuccessor() throws Exception {
    startDaemons(NO_TIMEOUT, true);
    Duet duet = connect();

    restartUnheard(near, duet);

    duet.acceptor.assertBreaks("restarted");
  }

  private void startDaemons(String timeout, boolean farMayDial) throws Exception {
    relay = closeLater(new Relay());
    String nearAddress = IpAddresses.format(Host.freeAddress());
    near = closeLater(Host.configured(timeout, "fabric_listen " + nearAddress)).embed();
    InetSocketAddress farAddress = Host.freeAddress();
    far =
        closeLater(
                Host.configured(
                    timeout,
                    "fabric_listen " + IpAddresses.format(farAddress),
                    "fabric_alias " + relay.address(),
                    "fabric_peers " + relay.address() + (farMayDial ? "," + nearAddress : "")))
            .embed();
    relay.leadTo(farAddress);
  }

  private Duet connect() {
    Duet duet = new Duet(open(near), relay.address(), open(far));
    duet.start(4).finish();
    return duet;
  }

  /** The relay swallows its farewell, so to its peer it has crashed. */
  private void restartUnheard(Host host, Duet duet) throws Exception {
    relay.fallSilent();
    duet.start(1);
    host.embedAgain();
    relay.cut();
  }
}
