package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.device.AddressHandle;
import io.mpxyd.daemon.device.Device;
import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.DeviceQueuePair;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.QueueSizes;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.daemon.device.ReliablePair;
import io.mpxyd.daemon.device.SendRequest;
import io.mpxyd.daemon.device.SendRequest.Opcode;
import io.mpxyd.daemon.device.WorkCompletion;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mcm.McmMsg;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** A scripted peer's device: its memory, its datagrams, and all that has arrived. */
final class ScriptedPort {
  static final int MEMORY_BYTES = 8 << 20;
  static final int RIGHTS = Domain.LOCAL_WRITE | Domain.REMOTE_WRITE | Domain.REMOTE_READ;

  private static final int QUEUE_KEY = 0x78655322;
  private static final int DATAGRAMS = 64;
  private static final int DATAGRAM_BYTES = DeviceQueuePair.HEADER_BYTES + 256;

  final Device device;
  final Memory memory = Memory.allocate(MEMORY_BYTES);
  final Registration keys;
  final DeviceQueuePair datagrams;
  final ArrayDeque<ByteBuffer> cmMessages = new ArrayDeque<>();

  /** Of reliable queue pairs. */
  final ArrayDeque<WorkCompletion> receives = new ArrayDeque<>();

  final RealDevices devices;
  private final Domain domain;
  private final DeviceCompletionQueue queue;
  private final Path daemon;
  private final AddressHandle toDaemon;
  private final int datagramsAt;
  private int used;
  private int sending;

  /** As on the rig on which upstream was recorded, it uses link-local GIDs. */
  ScriptedPort(RealDevices devices, String name, Path daemon) throws DeviceException {
    this.devices = devices;
    this.daemon = daemon;
    device = devices.open(name, daemon.gid());
    domain = device.createDomain();
    queue = device.createCompletionQueue(4096, () -> {});
    keys = domain.register(memory, RIGHTS);
    datagrams = domain.createDatagramPair(new QueueSizes(4, DATAGRAMS, 1, 256), queue, QUEUE_KEY);
    toDaemon = Outcomes.of(outcome -> domain.createAddressHandle(daemon, outcome), devices::await);
    datagramsAt = reserve(DATAGRAMS * DATAGRAM_BYTES);
    IntStream.range(0, DATAGRAMS).forEach(this::awaitDatagram);
  }

  /** Returns the offset of unused memory. */
  int reserve(int bytes) {
    used += bytes;
    return used - bytes;
  }

  ReliablePair newPair() throws DeviceException {
    return domain.createReliablePair(new QueueSizes(4, 1024, 1, 256), queue);
  }

  void connect(ReliablePair pair, McmAddress to, int mtu) throws DeviceException {
    assertThat(to.lid()).as("the daemon's LID").isEqualTo(daemon.lid());
    ReliablePair.Target target =
        new ReliablePair.Target(daemon, to.qpn(), mtu, 16, 16, 20, 7, 7, 12);
    Outcomes.<ReliablePair>of(outcome -> pair.connect(target, outcome), devices::await);
  }

  void sendCm(ByteBuffer message) {
    run(datagrams, inline(Opcode.SEND, message).to(toDaemon, McmMsg.DQPN.get(message)));
  }

  static SendRequest inline(Opcode opcode, ByteBuffer bytes) {
    Memory copy = Memory.allocate(bytes.capacity());
    copy.window(0).put(0, bytes, 0, bytes.capacity());
    return new SendRequest().begin(opcode, 0).addInline(copy, 0, bytes.capacity());
  }

  /** Posts the request, and waits until it has succeeded. */
  void run(DeviceQueuePair pair, SendRequest request) {
    assertThat(pair.post(request.signal(true))).as("posted").isTrue();
    sending++;
    await(() -> sending == 0);
  }

  void await(BooleanSupplier condition) {
    devices.await(
        () -> {
          poll();
          return condition.getAsBoolean();
        });
  }

  ByteBuffer copy(long offset, int length) {
    return ByteBuffer.allocate(length).put(0, memory.window(0), (int) offset, length);
  }

  private void poll() {
    for (WorkCompletion it = new WorkCompletion(); queue.poll(it); it = new WorkCompletion()) {
      assertThat(it.status).as(WorkCompletion.describe(it.status)).isZero();
      if (it.opcode < WorkCompletion.RECEIVED) {
        sending--;
      } else if (it.queuePair != datagrams.number()) {
        receives.add(it);
      } else {
        assertThat(it.bytes).as("a CM datagram's length").isEqualTo(DATAGRAM_BYTES);
        cmMessages.add(
            copy(datagramsAt + it.id * DATAGRAM_BYTES + DeviceQueuePair.HEADER_BYTES, 256));
        awaitDatagram((int) it.id);
      }
    }
  }

  private void awaitDatagram(int slot) {
    datagrams.postReceive(slot, keys, datagramsAt + (long) slot * DATAGRAM_BYTES, DATAGRAM_BYTES);
  }
}
