package io.mpxyd.daemon.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.daemon.config.AddressRange;
import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.config.PeerPolicy;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.fabric.tcp.Dialler;
import io.mpxyd.daemon.fabric.tcp.Stream;
import io.mpxyd.protocol.IpAddresses;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class DaemonAddressesTest {
  @Test
  void aGidLeadsToItsDaemonWhateverItsNetworkAndPort() {
    byte[] gid = at("10.1.2.3", 7000, 24).gid();
    assertThat(HexFormat.of().formatHex(gid)).isEqualTo("fe80000000000000026d1b580a010203");
    assertThat(at("192.168.0.1", 6868, 24).ofGid(gid)).contains(address("10.1.2.3", 7000));
    assertThat(at("10.1.2.3", 7000, 24).ofGid(gid)).isEmpty();
    assertThat(at("fd00::1", 7000, 64).ofGid(at("fd00::2", 7000, 64).gid()))
        .contains(address("fd00::2", 7000));
  }

  @Test
  void onIpv6AnotherPortIsFoundOnLoopbackAndWhereItIsListed() {
    assertThat(at("::1", 7000, 128).ofGid(at("::1", 7001, 128).gid()))
        .contains(address("::1", 7001));
    assertThat(at("::1", 7000, 128).ofGid(at("::1", 7000, 128).gid())).isEmpty();
    byte[] gid = at("fd00::2", 7001, 64).gid();
    assertThat(at("fd00::1", 7000, 64, range("fd00::2", 128, 7001, 7001)).ofGid(gid))
        .contains(address("fd00::2", 7001));
    assertThat(at("fd00::1", 7000, 64, range("fd00::", 64, 6990, 7001)).ofGid(gid))
        .contains(address("fd00::2", 7000));
  }

  @Test
  void aLidLeadsToTheOneNeighbourThatHasIt() {
    assertThat(at("192.168.200.7", 6868, 24).lid()).isEqualTo(0x4807);
    assertThat(at("192.168.200.1", 6868, 24).ofLid(0x4807, false))
        .contains(address("192.168.200.7", 6868));
    assertThat(at("172.17.0.2", 7000, 16).ofLid(3, false)).contains(address("172.17.0.3", 7000));
    assertThatThrownBy(() -> at("10.0.0.1", 6868, 24).ofLid(0x0105, false))
        .hasMessageContainingAll("no address", "GID");
  }

  @Test
  void anAmbiguousLidIsRefusedWithTheRemedyUnlessItsPairIsHere() {
    assertAmbiguous(at("172.17.0.2", 6868, 16), 0x4807);
    assertAmbiguous(at("10.0.0.1", 6868, 8), 1);
    assertAmbiguous(at("127.0.0.1", 7000, 8), 1);
    assertThat(at("10.0.0.1", 6868, 8).ofLid(1, true)).isEmpty();
  }

  @Test
  void listedPeersTakeThePlaceOfTheInterfacesNetwork() {
    assertThat(
            at(
                    "10.0.0.1",
                    6868,
                    8,
                    range("10.0.0.0", 24, -1, -1),
                    range("10.5.1.0", 24, 7000, 7000))
                .ofLid(0x0105, false))
        .contains(address("10.5.1.5", 7000));
    assertAmbiguous(
        at("10.0.0.1", 6868, 24, range("10.0.0.0", 24, -1, -1), range("10.5.0.0", 24, -1, -1)), 5);
    assertAmbiguous(at("10.0.0.1", 6868, 24, range("10.0.0.0", 24, 7000, 7001)), 5);
    assertAmbiguous(at("10.0.0.1", 6868, 24, range("10.0.0.0", 15, -1, -1)), 5);
  }

  @Test
  void aDaemonWithNoAddressFindsOnlyItself() {
    DaemonAddresses own =
        new DaemonAddresses(() -> FabricSettings.NONE, new Network(0), new Random(1));
    DaemonAddresses other =
        new DaemonAddresses(() -> FabricSettings.NONE, new Network(0), new Random(2));
    assertThat(own.ofGid(own.gid())).isEmpty();
    assertThat(own.ofLid(own.lid(), false)).isEmpty();
    assertThat(own.ofHost(address("127.0.0.1", 0).getAddress().getAddress())).isEmpty();
    assertThatThrownBy(() -> own.ofGid(other.gid())).hasMessageContaining("fabric_listen");
    assertThatThrownBy(() -> own.ofLid(other.lid(), false)).hasMessageContaining("fabric_listen");
  }

  private static void assertAmbiguous(DaemonAddresses daemon, int lid) {
    assertThatThrownBy(() -> daemon.ofLid(lid, false))
        .hasMessageContainingAll("ambiguous", "GID", "fabric_peers");
  }

  private static DaemonAddresses at(String ip, int port, int bits, AddressRange... peers) {
    FabricSettings settings =
        new FabricSettings(
            List.of(address(ip, port)),
            List.of(),
            List.of(),
            true,
            new Listed(List.of(peers)),
            1000);
    return new DaemonAddresses(() -> settings, new Network(bits), new Random(1));
  }

  private static AddressRange range(String ip, int bits, int firstPort, int lastPort) {
    return new AddressRange(address(ip, 0).getAddress(), bits, firstPort, lastPort);
  }

  private static InetSocketAddress address(String literal, int port) {
    return new InetSocketAddress(literal, port);
  }

  private record Network(int bits) implements Dialler {
    @Override
    public Stream dial(Path path) throws IOException {
      throw new IOException("finding an address dials nothing");
    }

    @Override
    public boolean areNeighbours(InetAddress own, InetAddress other) {
      return IpAddresses.isInNetwork(other, own, bits);
    }
  }

  private record Listed(List<AddressRange> ranges) implements PeerPolicy {
    @Override
    public boolean mayDial(InetSocketAddress target, List<InetSocketAddress> listening) {
      return true;
    }

    @Override
    public boolean mayAccept(InetAddress source, List<InetSocketAddress> listening) {
      return true;
    }
  }
}
