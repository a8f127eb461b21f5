package io.mpxyd.provider;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AddressTest {
  @ParameterizedTest
  @CsvSource({
    "node2/7000, node2, 6868, 7000", "node-2.example:1/65535, node-2.example, 1, 65535",
        "192.0.2.1:7/1, 192.0.2.1, 7, 1",
    "[2001:db8::1]/9, 2001:db8::1, 6868, 9", "[::1]:6869/9, ::1, 6869, 9", "local/5, local, 6868, 5"
  })
  void everyFormIsReadAndPrintedBack(String text, String host, int daemonPort, int port) {
    Address address = Address.parse(text);

    assertThat(List.of(address.host(), address.daemonPort(), address.port(), address.isLocal()))
        .isEqualTo(List.of(host, daemonPort, port, host.equals("local")));
    assertThat(address)
        .hasToString(text)
        .isEqualTo(Address.parse(" " + text + "\n"))
        .hasSameHashCodeAs(Address.parse(text))
        .isNotEqualTo(Address.local(4));
  }

  @ParameterizedTest
  @CsvSource({
    "node2:7000, as in node2/7000",
    "node2, as in node2/PORT",
    "[::1]:7000, as in [::1]/7000",
    "1::2::3/7000, IPv6 host",
    "node2:1:2/7, [IPV6]/PORT",
    "'', HOST/PORT",
    "node2/, HOST/PORT",
    "node2/-1, HOST/PORT",
    "node2/99999999999, HOST/PORT",
    "node2/0, from 1 to 65535",
    "node2/65536, from 1 to 65535",
    "node2:0/1, daemon port is 0",
    "local:1/2, write local/2"
  })
  void aMistypedAddressIsRefusedWithTheRightForm(String text, String remedy) {
    ProxyException failure = catchThrowableOfType(ProxyException.class, () -> Address.parse(text));

    assertThat(failure).hasMessageContaining(remedy);
    assertThat(failure.code()).isEqualTo(ErrorCode.INVALID_ARGUMENT);
  }

  @ParameterizedTest
  @CsvSource({
    "::1/7, [::1]/7", "FD00::A/7, [fd00:0:0:0:0:0:0:a]/7", "[fe80::1%eth0]:9/7, [fe80::1]:9/7",
    "fe80::1%2/7, [fe80::1]/7", "[fe80::1%25en-0.1]/7, [fe80::1]/7",
        "::ffff:192.0.2.1/7, 192.0.2.1/7",
    "[192.0.2.1]:9/7, 192.0.2.1:9/7", "NODE_2.Example./7, node_2.example./7", "LOCAL/7, local/7",
    "node2 / 7, node2/7", "NŒUD/7, nœud/7", "node2:6868/007, node2/7"
  })
  void otherSpellingsNameTheSameListener(String text, String usual) {
    Address address = Address.parse(text);

    assertThat(address)
        .isEqualTo(Address.parse(usual))
        .hasSameHashCodeAs(Address.parse(usual))
        .isEqualTo(Address.parse(address.toString()));
    assertThat(address.isLocal()).isEqualTo(usual.startsWith("local"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "mcm:mfo,lid=2,qpn=17,gid=fe80::ff:fe00:2/7000 0a00000200000011fe80000000000000000000fffe00000200040004",
        "mcm:hst,lid=49151,qpn=16777214/1 0a00bfff00fffffe0000000000000000000000000000000000010004",
        "mcm:unknown,lid=0,qpn=2,gid=::ffff:192.0.2.1/9 0a0000000000000200000000000000000000ffffc000020100000004",
        "mcm:mss,lid=1,qpn=2,gid=1:2:3:4:5:6:7:8/9 0a000001000000020001000200030004000500060007000800020004",
        "mcm:mxs,lid=1,qpn=2,gid=1::/9 0a000001000000020001000000000000000000000000000000030004"
      })
  void anMcmAddressGoesBetweenTextAndItsBytes(String text, String hex) {
    byte[] bytes = HexFormat.of().parseHex(hex);
    Address address = Address.parse(text);

    assertThat(address.mcmAddr()).contains(bytes);
    assertThat(Address.ofMcmAddr(bytes, address.port())).isEqualTo(address).hasToString(text);
  }

  @Test
  void onlyTheMcmFormHasAnMcmAddress() {
    assertThat(Address.parse("mcm:6869/7").mcmAddr()).isEmpty();
    assertThat(Address.parse("mcm:mfo,lid=0x10,qpn=0x11,gid=FE80:0:0:0:0:0:0:0002/7"))
        .hasToString("mcm:mfo,lid=16,qpn=17,gid=fe80::2/7");
    assertThatThrownBy(() -> Address.ofMcmAddr(new byte[27], 7)).hasMessageContaining("28 bytes");
    assertThatThrownBy(() -> Address.ofMcmAddr(new byte[28], 7)).isInstanceOf(ProxyException.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "mcm:mfo,lid=2,qpn=17|qpn=17/7000",
        "mcm:mfo,qpn=17/1|mcm:KIND,lid=LID",
        "mcm:phi,lid=2,qpn=17/1|hst, mss",
        "mcm:mfo,lid=49152,qpn=17/1|at most 49151",
        "mcm:mfo,lid=2,qpn=1/1|from 2 to",
        "mcm:mfo,lid=2,qpn=0xffffffff/1|from 2 to",
        "mcm:mfo,lid=0,qpn=17/1|a LID or a GID",
        "mcm:mfo,lid=2,qpn=17/0|from 1 to 65535",
        "mcm:mfo,lid=2,qpn=17,gid=1::2::3/1|IPv6",
        "mcm:mfo,lid=2,qpn=17,gid=1:2:3/1|IPv6",
        "mcm:mfo,lid=2,qpn=17,gid=/1|IPv6",
        "mcm:mfo,lid=2,qpn=17,gid=1:2:3:4::5:6:7:8/1|IPv6",
        "mcm:mfo,lid=2,qpn=17,gid=::ffff:1.2.3.256/1|IPv6"
      })
  void aMistypedMcmAddressIsRefusedWithWhatToChange(String text, String remedy) {
    aMistypedAddressIsRefusedWithTheRightForm(text, remedy);
  }

  @Test
  void aRefusalPassesNoControlCharactersOn() {
    assertThatThrownBy(() -> Address.parse("a\033[2J\nb")).message().matches("\\P{Cntrl}*");
  }
}
