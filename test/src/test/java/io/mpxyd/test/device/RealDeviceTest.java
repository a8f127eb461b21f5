package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.mpxyd.daemon.device.Device;
import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.device.SendRequest.Opcode;
import io.mpxyd.daemon.device.WorkCompletion;
import io.mpxyd.daemon.engine.ibverbs.Devices;
import io.mpxyd.daemon.engine.ibverbs.IbDevice;
import io.mpxyd.test.sim.rdma.SimSwitch;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

@OnSoftRoce
class RealDeviceTest extends DeviceContract {
  private final RealDevices devices = new RealDevices();

  RealDeviceTest() throws IOException {}

  @Override
  Device open(int number) throws IOException {
    return devices.open("rxe" + number);
  }

  @Override
  void await(BooleanSupplier condition) {
    devices.await(condition);
  }

  @AfterEach
  void close() {
    devices.close();
  }

  /** The model's are those that ibv_devinfo prints. */
  @Test
  void theLimitsAreTheDevicesOwn() {
    assertThat(near.device.limits())
        .usingRecursiveComparison()
        .ignoringFields("queuePairs")
        .isEqualTo(SimSwitch.AMPLE);
    assertThat(near.device.limits().queuePairs()).isBetween(1_000_000, 1 << 20);
  }

  @Test
  void theGidIsTheIpv4OneUnlessAnotherIsNearerToAHint() throws DeviceException {
    assertThat(Devices.describe(far.device.port()))
        .isEqualTo("RoCE, GID ::ffff:192.0.2.2, MTU 4096");
    assertThat(devices.open("rxe1", new Gid(0xfe80L << 48, 1)).port().gid())
        .hasToString("fe80::ff:fe00:2");
  }

  @Test
  void aPortThatGoesDownIsReportedAndCannotBeOpened() throws DeviceException {
    SpareDevice.plugIn();
    Device spare = devices.open(SpareDevice.NAME);

    SpareDevice.unplug();

    await(() -> !spare.port().active());
    assertThatThrownBy(() -> devices.open(SpareDevice.NAME))
        .hasMessageContainingAll("rxe9:1 (down)", "rxe0:1 (RoCE", "rxe1:1 (RoCE");
    SpareDevice.plugIn();
    await(() -> spare.port().active());
  }

  @Test
  void closingADeviceFreesAllOnItAndLateCallsDoNoHarm() throws IOException {
    ((IbDevice) near.device).close();
    ((IbDevice) far.device).close();

    assertThat(near.pair.post(request.begin(Opcode.SEND, 1))).isFalse();
    assertThat(near.queue.poll(new WorkCompletion())).isFalse();
    assertThatThrownBy(() -> near.domain.register(near.memory, 0))
        .isInstanceOf(DeviceException.class);
    near.pair.fail();
    near.pair.close();
    SpareDevice.shell(
        "! rdma resource show qp link rxe1/1 | grep 'lqpn %s '".formatted(far.pair.number()));
  }

  @Test
  void postingAndPollingAllocateNothing() {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    WorkCompletion completion = new WorkCompletion();
    long before = 0;
    for (int round = -10; round < 500; round++) {
      before = round == 0 ? threads.getCurrentThreadAllocatedBytes() : before;
      far.pair.postReceive(round, far.keys, 0, 8);
      near.pair.post(request.begin(Opcode.SEND, round).add(near.keys, 0, 8).signal(true));
      take(near.queue, completion);
      take(far.queue, completion);
    }

    assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(500);
    assertThat(List.of(completion.id, completion.status)).isEqualTo(List.of(499L, 0));
  }

  private static void take(DeviceCompletionQueue queue, WorkCompletion into) {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
    while (!queue.poll(into)) {
      if (System.nanoTime() > deadline) {
        throw new AssertionError("no completion");
      }
      Thread.yield();
    }
  }
}
