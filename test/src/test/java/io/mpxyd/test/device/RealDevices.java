package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.config.DeviceChoice;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.engine.ibverbs.Devices;
import io.mpxyd.daemon.engine.ibverbs.IbDevice;
import io.mpxyd.daemon.engine.linux.Poller;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Opens devices on an epoll that the test's own thread serves. */
public final class RealDevices implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final Poller poller;
  private final List<IbDevice> opened = new ArrayList<>();

  public RealDevices() throws IOException {
    poller = new Poller();
  }

  public IbDevice open(String name, Gid... hints) throws DeviceException {
    Devices devices = new Devices(List.of(hints));
    IbDevice device = devices.open(new DeviceChoice(name, 0), devices.list(), poller);
    opened.add(device);
    try {
      device.joinPoller();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    return device;
  }

  public void await(BooleanSupplier condition) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.getAsBoolean()) {
      assertThat(deadline - System.nanoTime()).as("time left").isPositive();
      poller.dispatch(poller.await(1));
    }
  }

  @Override
  public void close() {
    opened.forEach(IbDevice::close);
    poller.close();
  }
}
