package io.mpxyd.test.links;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.link.RecordCipher;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.Relay;
import io.mpxyd.test.tools.Program;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What someone on the path between two daemons can read, and what comes of their meddling. */
class EncryptionTest extends LinksTestBase {
  private static final String SECRET = "a secret";
  private static final String DEFAULT = "log_level 0";

  private Relay relay;
  private Host near;
  private Host far;

  @ParameterizedTest
  @CsvSource({
    DEFAULT + "," + DEFAULT + ",true",
    "fabric_encryption off," + DEFAULT + ",true",
    DEFAULT + ",fabric_encryption off,true",
    "fabric_encryption off,fabric_encryption off,false"
  })
  void payloadsAndGrantKeysAreReadableOnlyIfBothSayOff(
      String dialler, String listener, boolean encrypted) throws Exception {
    startDaemons(dialler, listener, NO_TIMEOUT);
    ByteArrayOutputStream heard = relay.overhear();
    Adapter from = open(near);
    Adapter to = open(far);
    Listener port = closeLater(to.listen(0));
    Pair pair = connect(from, PLAIN, relay.addressOf(port), port, PLAIN);
    byte[] text = SECRET.repeat(1 << 15).getBytes(ISO_8859_1);
    Region source = from.allocate(text.length);
    Region target = to.allocate(text.length);
    source.buffer().put(0, text);
    RemoteRegion grant = target.grant(Access.READ, Access.WRITE).handle();

    pair.server().postReceive(0, target, 0, 64);
    pair.client().post(new Request().send(1).buffer(source, 0, 64));
    pair.client().post(new Request().write(2, grant, 0).buffer(source, 0, text.length));
    pair.client().post(new Request().read(3, grant, 0).buffer(source, 0, text.length));

    assertThat(seen(pair.client()).successes(3)).containsExactly(1L, 2L, 3L);
    assertThat(target.buffer().slice(0, text.length)).isEqualTo(ByteBuffer.wrap(text));
    String wire = heard.toString(ISO_8859_1);
    assertThat(wire.length()).isGreaterThan(2 * text.length);
    assertThat(wire.contains(SECRET)).isEqualTo(!encrypted);
    byte[] addressAndKey = ByteBuffer.allocate(12).putLong(0).putInt(grant.key()).array();
    assertThat(wire.contains(new String(addressAndKey, ISO_8859_1))).isEqualTo(!encrypted);
    for (Host host : List.of(near, far)) {
      assertThat(rows(host, Row.Link.class)).map(Row.Link::encrypted).containsExactly(encrypted);
    }
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource
  void meddlingIsCountedAndCostsNoRequest(Relay.Harm harm) throws Exception {
    startDaemons(DEFAULT, DEFAULT, "fabric_timeout_ms 9000");
    Duet duet = new Duet(open(near), relay.address(), open(far));
    Random random = new Random(6868);
    duet.start(8).finish();

    while (count(near, Counter.BAD_RECORDS) + count(far, Counter.BAD_RECORDS) < 3) {
      long links = count(near, Counter.LINKS_OPENED);
      relay.meddle(harm, random);
      while (count(near, Counter.LINKS_OPENED) == links) {
        duet.start(8).finish();
      }
      duet.start(8).finish();
    }

    assertThat(count(near, Counter.CONNECTIONS_RESUMED)).isGreaterThanOrEqualTo(3);
  }

  @Tag("slow")
  @Test
  void anIndependentImplementationOfNoiseLinksAndKeepsUpWithTheKeys() throws Exception {
    need(Files.exists(Path.of("/usr/lib/python3/dist-packages/dissononce")), "python3-dissononce");
    Host host = closeLater(Host.networked()).embed();
    Path peer = Program.ROOT.resolve("test/src/test/resources/noise_peer.py");
    int pings = 2 * RecordCipher.RECORDS_PER_KEY + 1;

    try (Program python =
        Program.start("/usr/bin/python3", peer, host.daemonPort(), host.keyFile(), pings)) {
      assertThat(python.exits(0).out()).isEqualTo(pings + " answered\n");
    }
  }

  private void startDaemons(String dialler, String listener, String timeout) throws Exception {
    relay = closeLater(new Relay());
    near = closeLater(Host.networked(dialler, timeout, "fabric_peers " + relay.address())).embed();
    InetSocketAddress address = Host.freeAddress();
    far =
        closeLater(
                Host.configured(
                    listener,
                    timeout,
                    "fabric_listen " + IpAddresses.format(address),
                    "fabric_alias " + relay.address(),
                    "fabric_peers " + relay.address()))
            .embed();
    relay.leadTo(address);
  }
}
