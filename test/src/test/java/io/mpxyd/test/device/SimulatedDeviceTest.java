package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.device.Device;
import io.mpxyd.test.sim.core.Clock;
import io.mpxyd.test.sim.core.Dice;
import io.mpxyd.test.sim.rdma.SimSwitch;
import java.util.function.BooleanSupplier;

class SimulatedDeviceTest extends DeviceContract {
  private final Clock clock = new Clock();
  private final SimSwitch network = new SimSwitch(clock, new Dice(1), true);

  @Override
  Device open(int number) {
    return network.open(number + 1, SimSwitch.AMPLE, 5, /* requiresHeader= */ false);
  }

  @Override
  void await(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      assertThat(network.isIdle()).as("nothing more will happen").isFalse();
      clock.runNext();
    }
  }
}
