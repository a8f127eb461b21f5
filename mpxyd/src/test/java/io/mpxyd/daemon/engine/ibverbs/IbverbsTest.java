package io.mpxyd.daemon.engine.ibverbs;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.daemon.device.DeviceException;
import org.junit.jupiter.api.Test;

class IbverbsTest {
  @Test
  void aLibraryThatIsAbsentIsNamed() {
    assertThatThrownBy(() -> Ibverbs.load("libabsent.so.1"))
        .isInstanceOf(DeviceException.class)
        .hasMessage("libabsent.so.1 is not installed");
  }

  @Test
  void aLibraryIsRefusedAtOnceForTheSymbolsThatItLacks() {
    assertThatThrownBy(() -> Ibverbs.load("libc.so.6"))
        .isInstanceOf(DeviceException.class)
        .hasMessageContainingAll("libc.so.6 lacks ", "ibv_create_qp", "ibv_reg_mr");
  }
}
