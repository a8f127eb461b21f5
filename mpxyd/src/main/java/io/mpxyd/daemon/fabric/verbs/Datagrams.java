package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.verbs.device.AddressHandle;
import io.mpxyd.daemon.fabric.verbs.device.CompletionQueue;
import io.mpxyd.daemon.fabric.verbs.device.DeviceException;
import io.mpxyd.daemon.fabric.verbs.device.Domain;
import io.mpxyd.daemon.fabric.verbs.device.Gid;
import io.mpxyd.daemon.fabric.verbs.device.Path;
import io.mpxyd.daemon.fabric.verbs.device.Port;
import io.mpxyd.daemon.fabric.verbs.device.QueuePair;
import io.mpxyd.daemon.fabric.verbs.device.QueueSizes;
import io.mpxyd.daemon.fabric.verbs.device.Registration;
import io.mpxyd.daemon.fabric.verbs.device.SendRequest;
import io.mpxyd.daemon.fabric.verbs.device.WorkCompletion;
import io.mpxyd.protocol.mcm.CmDatagram;
import io.mpxyd.protocol.mcm.VerbsExtension;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The datagram queue pair, which all connections share for their CM messages. */
final class Datagrams {
  /** A longer datagram would fail the queue pair, so each receive takes the largest MTU. */
  private static final int RECEIVE_BYTES = QueuePair.HEADER_BYTES + 4096;

  private static final int SEND_BYTES = VerbsExtension.CM.size();
  private static final long SEND_ID = -1;
  private static final int MAX_BACKLOG = 1 << 16;
  private static final int TURN_COMPLETIONS = 64;

  /** Is told of each datagram, and of where the device says that it came from. */
  interface Receiver {
    void onDatagram(ByteBuffer bytes, Path from, int sendersPair);
  }

  private record Waiting(Destination to, ByteBuffer bytes) {}

  private final VerbsFabric fabric;
  private final Receiver receiver;
  private final int depth;
  private final Domain domain;
  private final Registration buffer;
  private final CompletionWatch watch;
  private final QueuePair pair;
  private final WorkCompletion completion = new WorkCompletion();
  private final SendRequest request = new SendRequest();
  private final ArrayDeque<Waiting> backlog = new ArrayDeque<>();
  private final ArrayDeque<Destination> underWay = new ArrayDeque<>();
  private int nextSlot;
  private boolean closed;

  Datagrams(VerbsFabric fabric, Holdings held, Receiver receiver) throws DeviceException {
    this.fabric = fabric;
    this.receiver = receiver;
    depth = fabric.sizes.datagrams();
    domain = held.add(fabric.device.createDomain(), Domain::close);
    held.add(this, Datagrams::abandonSends);
    buffer =
        fabric.buffers.register(
            held, domain, depth * (RECEIVE_BYTES + SEND_BYTES), Domain.LOCAL_WRITE);
    watch = held.add(new CompletionWatch(fabric, 2 * depth, this::serve), CompletionWatch::close);
    pair =
        held.add(
            domain.createDatagramPair(
                new QueueSizes(depth, depth, 1, 0), watch.queue, CmDatagram.QUEUE_KEY),
            QueuePair::close);
    for (int slot = 0; slot < depth; slot++) {
      if (!postReceive(slot)) {
        throw new DeviceException("the device refused a receive for CM messages");
      }
    }
  }

  int number() {
    return pair.number();
  }

  boolean uses(CompletionQueue queue) {
    return watch.queue == queue;
  }

  /** A connection manager's queue pair. Its address handle lives until it is closed and idle. */
  final class Destination {
    final Path path;
    final int number;

    private @Nullable AddressHandle handle;
    private int sends;
    private boolean wanted = true;

    Destination(Path path, int number) {
      this.path = path;
      this.number = number;
    }

    /** Like any datagram, it may be lost. */
    void send(ByteBuffer bytes) {
      if (!closed && fabric.isUp() && backlog.size() < MAX_BACKLOG) {
        sends++;
        backlog.add(new Waiting(this, bytes));
        sendBacklog();
      }
    }

    void close() {
      wanted = false;
      closeIfIdle();
    }

    private AddressHandle handle() throws DeviceException {
      if (handle == null) {
        handle = domain.createAddressHandle(path);
      }
      return handle;
    }

    private void onSendEnded() {
      sends--;
      closeIfIdle();
    }

    private void closeIfIdle() {
      if (!wanted && sends == 0 && handle != null) {
        handle.close();
        handle = null;
      }
    }
  }

  private void sendBacklog() {
    while (!backlog.isEmpty() && underWay.size() < depth) {
      Waiting next = backlog.remove();
      try {
        post(next.to(), next.bytes());
        underWay.add(next.to());
        watch.start();
      } catch (DeviceException refusal) {
        fabric.report("a CM message was not sent", String.valueOf(refusal.getMessage()));
        next.to().onSendEnded();
      }
    }
  }

  private void post(Destination to, ByteBuffer bytes) throws DeviceException {
    int at = depth * RECEIVE_BYTES + nextSlot * SEND_BYTES;
    buffer.memory().window(0).put(at, bytes, 0, bytes.capacity());
    request.begin(SendRequest.Opcode.SEND, SEND_ID).signal(true).to(to.handle(), to.number);
    if (!pair.post(request.add(buffer, at, bytes.capacity()))) {
      throw new DeviceException("the device refused it");
    }
    nextSlot = (nextSlot + 1) % depth;
  }

  private boolean serve() {
    int served = 0;
    for (; served < TURN_COMPLETIONS && watch.queue.poll(completion); served++) {
      if (completion.status != WorkCompletion.SUCCESS) {
        fabric.onFatal(
            "its queue pair for CM messages failed, as "
                + WorkCompletion.describe(completion.status));
      }
      if (completion.id == SEND_ID) {
        underWay.remove().onSendEnded();
        sendBacklog();
      } else if (completion.status == WorkCompletion.SUCCESS) {
        onReceived((int) completion.id);
      }
    }
    return served > 0;
  }

  private void onReceived(int slot) {
    Memory memory = buffer.memory();
    int at = slot * RECEIVE_BYTES;
    int length = Math.max(0, completion.bytes - QueuePair.HEADER_BYTES);
    ByteBuffer bytes =
        ByteBuffer.allocate(length).put(0, memory.window(0), at + QueuePair.HEADER_BYTES, length);
    Port port = fabric.device.port();
    Path from =
        port.ethernet()
            ? new Path(0, Gid.ofSender(memory, at, port.gid()))
            : new Path(completion.senderLid, Gid.NONE);
    if (postReceive(slot)) {
      receiver.onDatagram(bytes, from, completion.senderQueuePair);
    } else {
      fabric.onFatal("it refused a receive for CM messages");
    }
  }

  private boolean postReceive(int slot) {
    return pair.postReceive(slot, buffer, (long) slot * RECEIVE_BYTES, RECEIVE_BYTES);
  }

  private void abandonSends() {
    closed = true;
    underWay.forEach(Destination::onSendEnded);
    backlog.forEach(waiting -> waiting.to().onSendEnded());
  }
}
