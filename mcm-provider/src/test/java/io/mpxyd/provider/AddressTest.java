package io.mpxyd.provider;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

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
    "node2:7000, as in node2/7000", "node2, as in node2/PORT", "[::1]:7000, as in [::1]/7000",
        "::1/7000, [IPV6]/PORT", "'', HOST/PORT", "node2/, HOST/PORT",
    "node2/-1, HOST/PORT", "node2/99999999999, HOST/PORT", "node2/0, from 1 to 65535",
        "node2/65536, from 1 to 65535", "node2:0/1, daemon port is 0", "local:1/2, write local/2"
  })
  void aMistypedAddressIsRefusedWithTheRightForm(String text, String remedy) {
    ProxyException failure = catchThrowableOfType(ProxyException.class, () -> Address.parse(text));

    assertThat(failure).hasMessageContaining(remedy);
    assertThat(failure.code()).isEqualTo(ErrorCode.INVALID_ARGUMENT);
  }

  @Test
  void aRefusalPassesNoControlCharactersOn() {
    assertThatThrownBy(() -> Address.parse("a\033[2J\nb")).message().matches("\\P{Cntrl}*");
  }
}
