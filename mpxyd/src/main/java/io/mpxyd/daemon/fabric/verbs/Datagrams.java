package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.device.AddressHandle;
import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.DeviceQueuePair;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.device.Outcome;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.QueueSizes;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.daemon.device.SendRequest;
import io.mpxyd.daemon.device.WorkCompletion;
import io.mpxyd.protocol.mcm.CmDatagram;
import io.mpxyd.protocol.mcm.VerbsExtension;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The datagram queue pair, which all connections share for their CM messages. */
final class Datagrams {
  private static final int MOST_BYTES = 4096;

  /** A longer datagram would fail the queue pair, so each receive takes the largest MTU. */
  private static final int RECEIVE_BYTES = DeviceQueuePair.HEADER_BYTES + MOST_BYTES;

  private static final int SEND_BYTES = VerbsExtension.CM.size();
  private static final long SEND_ID = -1;
  private static final int MAX_BACKLOG = 1 << 16;
  private static final int TURN_COMPLETIONS = 64;

  /** Is told of each datagram, and of where the device says that it came from. */
  interface Receiver {
    void onDatagram(ByteBuffer bytes, Path from, int sendersPair);
  }

  private record Waiting(Destination to, ByteBuffer bytes, int length) {}

  private final VerbsFabric fabric;
  private final Receiver receiver;
  private final int depth;
  private final Domain domain;
  private final Registration buffer;
  private final CompletionWatch watch;
  private final DeviceQueuePair pair;
  private final WorkCompletion completion = new WorkCompletion();
  private final SendRequest request = new SendRequest();
  private final ArrayDeque<Waiting> backlog = new ArrayDeque<>();
  private final ArrayDeque<Destination> underWay = new ArrayDeque<>();
  private final int zerosAt;
  private int unresolved;
  private int nextSlot;
  private boolean closed;

  Datagrams(VerbsFabric fabric, Holdings held, Receiver receiver) throws DeviceException {
    this.fabric = fabric;
    this.receiver = receiver;
    depth = fabric.sizes.datagrams();
    domain = held.add(fabric.device.createDomain(), Domain::close);
    held.add(this, Datagrams::abandonSends);
    zerosAt = depth * (RECEIVE_BYTES + SEND_BYTES);
    buffer = fabric.buffers.register(held, domain, zerosAt + MOST_BYTES, Domain.LOCAL_WRITE);
    watch = held.add(new CompletionWatch(fabric, 2 * depth, this::serve), CompletionWatch::close);
    pair =
        held.add(
            domain.createDatagramPair(
                new QueueSizes(depth, depth, 2, 0), watch.queue, CmDatagram.QUEUE_KEY),
            DeviceQueuePair::close);
    for (int slot = 0; slot < depth; slot++) {
      if (!postReceive(slot)) {
        throw new DeviceException("the device refused a receive for CM messages");
      }
    }
  }

  int number() {
    return pair.number();
  }

  boolean uses(DeviceCompletionQueue queue) {
    return watch.queue == queue;
  }

  /** A connection manager's queue pair. Its address handle lives until it is closed and idle. */
  final class Destination {
    final Path path;
    final int number;

    private final Consumer<String> onUnreachable;

    /** What waits for the handle, and so holds up no other destination. */
    private final List<Waiting> early = new ArrayList<>();

    private @Nullable AddressHandle handle;
    private int sends;
    private boolean wanted = true;

    /** Until it is closed, it tells why if the device finds no way there. */
    Destination(Path path, int number, Consumer<String> onUnreachable) {
      this.path = path;
      this.number = number;
      this.onUnreachable = onUnreachable;
    }

    /** Like any datagram, it may be lost. */
    void send(ByteBuffer bytes) {
      send(bytes, bytes.capacity());
    }

    /** Followed by zeros, up to that length. */
    void send(ByteBuffer bytes, int length) {
      if (closed || !fabric.isUp() || backlog.size() + unresolved >= MAX_BACKLOG) {
        return;
      }
      Waiting datagram = new Waiting(this, bytes, length);
      if (handle != null) {
        enqueue(datagram);
        return;
      }
      if (early.isEmpty()) {
        domain.createAddressHandle(path, new Outcome<>(this::onHandle, this::onNoHandle));
      }
      early.add(datagram);
      unresolved++;
    }

    void close() {
      wanted = false;
      closeIfIdle();
    }

    private void onHandle(AddressHandle made) {
      handle = made;
      takeEarly().forEach(datagram -> send(datagram.bytes(), datagram.length()));
      closeIfIdle();
    }

    private void onNoHandle(DeviceException refusal) {
      takeEarly();
      if (wanted) {
        onUnreachable.accept(String.valueOf(refusal.getMessage()));
      }
    }

    private List<Waiting> takeEarly() {
      List<Waiting> all = List.copyOf(early);
      unresolved -= all.size();
      early.clear();
      return all;
    }

    private void enqueue(Waiting datagram) {
      sends++;
      backlog.add(datagram);
      sendBacklog();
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
      if (post(next)) {
        underWay.add(next.to());
        watch.start();
      } else {
        fabric.report("a CM message was not sent", "the device refused it: see the kernel's log");
        next.to().onSendEnded();
      }
    }
  }

  private boolean post(Waiting datagram) {
    int at = depth * RECEIVE_BYTES + nextSlot * SEND_BYTES;
    int length = datagram.bytes().capacity();
    buffer.memory().window(0).put(at, datagram.bytes(), 0, length);
    request.begin(SendRequest.Opcode.SEND, SEND_ID).signal(true);
    request.to(Objects.requireNonNull(datagram.to().handle), datagram.to().number);
    if (!pair.post(
        request.add(buffer, at, length).add(buffer, zerosAt, datagram.length() - length))) {
      return false;
    }
    nextSlot = (nextSlot + 1) % depth;
    return true;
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
    int length = Math.max(0, completion.bytes - DeviceQueuePair.HEADER_BYTES);
    ByteBuffer bytes =
        ByteBuffer.allocate(length)
            .put(0, memory.window(0), at + DeviceQueuePair.HEADER_BYTES, length);
    Gid sender = completion.hasHeader ? Gid.ofSender(memory, at, fabric.port().gid()) : Gid.NONE;
    Path from = fabric.pathTo(completion.senderLid, sender);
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
