package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.device.AddressHandle;
import io.mpxyd.daemon.device.Device;
import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.DeviceLimits;
import io.mpxyd.daemon.device.DeviceQueuePair;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.device.Outcome;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.Port;
import io.mpxyd.daemon.device.QueueSizes;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.daemon.device.ReliablePair;
import io.mpxyd.daemon.device.SendRequest;
import io.mpxyd.daemon.device.SendRequest.Opcode;
import io.mpxyd.daemon.device.WorkCompletion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What holds of every device. It runs on libibverbs and on the model, which keeps the model true.
 */
abstract class DeviceContract {
  static final int BYTES = 64 << 10;

  private static final int QUEUE_KEY = 0x78655322;
  private static final int ALL = Domain.LOCAL_WRITE | Domain.REMOTE_WRITE | Domain.REMOTE_READ;
  private static final QueueSizes SIZES = new QueueSizes(64, 64, 4, 256);

  final class End {
    final Device device;
    final Domain domain;
    final DeviceCompletionQueue queue;
    final ReliablePair pair;
    final Memory memory = Memory.allocate(BYTES);
    final Registration keys;
    int timesReady;

    End(Device device) throws DeviceException {
      this.device = device;
      domain = device.createDomain();
      queue = device.createCompletionQueue(256, () -> timesReady++);
      pair = domain.createReliablePair(SIZES, queue);
      keys = domain.register(memory, ALL);
      byte[] noise = new byte[BYTES];
      new Random(device.name().hashCode()).nextBytes(noise);
      memory.window(0).put(0, noise);
    }

    void connectTo(End other) {
      Port port = other.device.port();
      ReliablePair.Target target =
          new ReliablePair.Target(port.path(), other.pair.number(), port.mtu(), 4, 4, 18, 7, 7, 12);
      Outcomes.<ReliablePair>of(
          outcome -> pair.connect(target, outcome), DeviceContract.this::await);
    }

    void post(SendRequest send) {
      assertThat(pair.post(send.signal(true))).isTrue();
    }

    WorkCompletion next(long id, int status) {
      WorkCompletion completion = new WorkCompletion();
      await(() -> queue.poll(completion));
      assertThat(List.of(completion.id, completion.status)).isEqualTo(List.of(id, status));
      return completion;
    }
  }

  final SendRequest request = new SendRequest();
  End near;
  End far;

  /** 0 or 1. */
  abstract Device open(int number) throws IOException;

  /** Lets the devices work until the condition has held once. */
  abstract void await(BooleanSupplier condition);

  @BeforeEach
  void connect() throws IOException {
    near = new End(open(0));
    far = new End(open(1));
    near.connectTo(far);
    far.connectTo(near);
  }

  @Test
  void aWriteGathersAndItsImmediateTakesAnEmptyReceive() {
    far.pair.postReceive(-7, null, 0, 0);
    near.post(
        request
            .begin(Opcode.WRITE_WITH_IMMEDIATE, 1L << 40)
            .add(near.keys, 3, 9000)
            .add(near.keys, 20_000, 5)
            .remote(far.keys.address(11), far.keys.remoteKey())
            .immediate(0x01020304));

    WorkCompletion sent = near.next(1L << 40, WorkCompletion.SUCCESS);
    WorkCompletion got = far.next(-7, WorkCompletion.SUCCESS);

    assertThat(List.of(sent.opcode, sent.queuePair, sent.hasImmediate))
        .isEqualTo(List.of(WorkCompletion.WRITTEN, near.pair.number(), false));
    assertThat(List.of(got.opcode, got.bytes, got.hasImmediate, got.immediate))
        .isEqualTo(List.of(WorkCompletion.WRITE_RECEIVED, 9005, true, 0x01020304));
    assertThat(far.memory.slice(11, 9000)).isEqualTo(near.memory.slice(3, 9000));
    assertThat(far.memory.slice(9011, 5)).isEqualTo(near.memory.slice(20_000, 5));
  }

  @Test
  void aReadScattersFromARangeThatWasPinnedLater() {
    Registration range = pinLater(4099, 10_000, Domain.REMOTE_READ);
    near.post(
        request
            .begin(Opcode.READ, 2)
            .add(near.keys, 100, 1)
            .add(near.keys, 200, 9999)
            .remote(range.address(4099), range.remoteKey()));

    assertThat(near.next(2, WorkCompletion.SUCCESS).opcode).isEqualTo(WorkCompletion.READ);
    assertThat(near.memory.slice(100, 1)).isEqualTo(far.memory.slice(4099, 1));
    assertThat(near.memory.slice(200, 9999)).isEqualTo(far.memory.slice(4100, 9999));
    assertThat(range.address(0)).isNotEqualTo(far.memory.address());
  }

  @Test
  void anInlineSendNeedsNoKeyAndIsCopiedAsItIsPosted() {
    Memory loose = Memory.allocate(256);
    loose.window(0).putLong(248, 0x6868);
    near.post(request.begin(Opcode.SEND, 3).addInline(loose, 0, 256));
    loose.window(0).putLong(248, 0);
    far.pair.postReceive(4, far.keys, 8, 300);

    WorkCompletion got = far.next(4, WorkCompletion.SUCCESS);

    assertThat(List.of(got.opcode, got.bytes, got.hasImmediate))
        .isEqualTo(List.of(WorkCompletion.RECEIVED, 256, false));
    assertThat(far.memory.window(0).getLong(256)).isEqualTo(0x6868);
  }

  @ParameterizedTest
  @ValueSource(strings = {"closed", "read-only", "past the end", "another domain's"})
  void aBadKeyChangesNothingAndFlushesWhatFollows(String fault) throws DeviceException {
    Registration keys =
        switch (fault) {
          case "read-only" -> pinLater(0, BYTES, Domain.REMOTE_READ);
          case "past the end" -> pinLater(0, 63, ALL);
          case "closed" -> far.keys;
          default -> far.device.createDomain().register(far.memory, ALL);
        };
    if (fault.equals("closed")) {
      boolean[] done = {false};
      keys.closeLater(() -> done[0] = true);
      await(() -> done[0]);
    }
    ByteBuffer before = ByteBuffer.allocate(64).put(0, far.memory.window(0), 0, 64);

    near.post(
        request
            .begin(Opcode.WRITE, 5)
            .add(near.keys, 0, 64)
            .remote(keys.address(0), keys.remoteKey()));
    near.post(request.begin(Opcode.SEND, 6));

    near.next(5, WorkCompletion.REMOTE_ACCESS);
    near.next(6, WorkCompletion.FLUSHED);
    assertThat(far.memory.slice(0, 64)).isEqualTo(before);
  }

  @Test
  void failingAPairFlushesItsReceivesInOrder() {
    IntStream.range(0, 40).forEach(id -> far.pair.postReceive(id, null, 0, 0));

    far.pair.fail();

    IntStream.range(0, 40).forEach(id -> far.next(id, WorkCompletion.FLUSHED));
  }

  @Test
  void aQueueIsReadyOnceForEachArming() {
    for (int round = 1; round <= 2; round++) {
      int expected = round;
      near.queue.arm();
      for (int id = 0; id < 2; id++) {
        far.pair.postReceive(id, null, 0, 0);
        near.post(request.begin(Opcode.SEND, id));
        near.next(id, WorkCompletion.SUCCESS);
      }
      await(() -> near.timesReady >= expected);
      assertThat(near.timesReady).isEqualTo(expected);
    }
  }

  @Test
  void aDatagramNamesItsSender() throws DeviceException {
    QueueSizes sizes = new QueueSizes(4, 4, 1, 0);
    DeviceQueuePair from = near.domain.createDatagramPair(sizes, near.queue, QUEUE_KEY);
    DeviceQueuePair to = far.domain.createDatagramPair(sizes, far.queue, QUEUE_KEY);
    AddressHandle way = wayTo(far.device.port().path());
    to.postReceive(8, far.keys, 1000, DeviceQueuePair.HEADER_BYTES + 256);

    from.post(request.begin(Opcode.SEND, 9).add(near.keys, 0, 256).to(way, to.number()));

    WorkCompletion got = far.next(8, WorkCompletion.SUCCESS);
    assertThat(List.of(got.bytes, got.senderQueuePair, got.hasHeader))
        .isEqualTo(List.of(DeviceQueuePair.HEADER_BYTES + 256, from.number(), true));
    assertThat(Gid.ofSender(far.memory, 1000, far.device.port().gid()))
        .isEqualTo(near.device.port().gid());
    assertThat(far.memory.slice(1040, 256)).isEqualTo(near.memory.slice(0, 256));
  }

  @Test
  void theSearchForAPortThatIsAbsentHoldsUpNeitherItsCallerNorAnotherSearch() {
    Gid present = far.device.port().gid();
    List<Object> ends = new ArrayList<>();

    near.domain.createAddressHandle(
        new Path(0, new Gid(present.high(), present.low() + 70)),
        new Outcome<>(ends::add, ends::add));
    wayTo(far.device.port().path());

    assertThat(ends).isEmpty();
    await(() -> !ends.isEmpty());
    assertThat(ends).singleElement().asString().contains("DeviceException", "timed out");
  }

  @Test
  void aQueuePastTheLimitsIsRefusedWithItsSize() {
    DeviceLimits limits = near.device.limits();
    int entries = limits.completionEntries() + 1;
    QueueSizes deep = new QueueSizes(limits.queueDepth() + 1, 1, 1, 0);

    assertThatThrownBy(() -> near.device.createCompletionQueue(entries, () -> {}))
        .isInstanceOf(DeviceException.class)
        .hasMessageContaining(String.valueOf(entries));
    assertThatThrownBy(() -> near.domain.createReliablePair(deep, near.queue))
        .isInstanceOf(DeviceException.class)
        .hasMessageContaining(String.valueOf(deep.sends()));
  }

  private Registration pinLater(long offset, long length, int rights) {
    return Outcomes.of(
        outcome -> far.domain.registerLater(far.memory, offset, length, rights, outcome),
        this::await);
  }

  private AddressHandle wayTo(Path path) {
    return Outcomes.of(outcome -> near.domain.createAddressHandle(path, outcome), this::await);
  }
}
