package io.mpxyd.daemon.engine.ibverbs;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.api.Test;

class OwnAddressesTest {
  @Test
  void anInterfaceOverInfiniBandNamesItsPortAndOneOverEthernetDoesNot() {
    String hardware = "80:00:02:08:fe:80:00:00:00:00:00:00:00:02:c9:03:00:0a:0b:01\n";

    assertThat(OwnAddresses.inHardwareAddress(hardware)).get().hasToString("fe80::2:c903:a:b01");
    assertThat(OwnAddresses.inHardwareAddress("02:00:00:00:00:01\n")).isEmpty();
  }

  @Test
  void anAddressIsItsOwnGidAndAWildcardIsNone() {
    List<InetSocketAddress> listening =
        List.of(new InetSocketAddress(1), new InetSocketAddress("127.0.0.1", 1));

    assertThat(OwnAddresses.asGids(listening)).singleElement().hasToString("::ffff:127.0.0.1");
  }
}
