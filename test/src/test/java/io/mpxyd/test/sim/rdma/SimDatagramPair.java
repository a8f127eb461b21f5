package io.mpxyd.test.sim.rdma;

import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.device.Port;
import io.mpxyd.daemon.device.QueueSizes;
import io.mpxyd.daemon.device.SendRequest;
import io.mpxyd.daemon.device.WorkCompletion;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;

final class SimDatagramPair extends SimQueuePair {
  private static final int SOURCE_GID_AT = 8;

  private record Destination(SimDomain.Handle handle, int number) {}

  private final int queueKey;
  private final ArrayDeque<Destination> destinations = new ArrayDeque<>();

  SimDatagramPair(
      SimDomain domain, QueueSizes sizes, SimCompletionQueue completions, int queueKey) {
    super(domain, sizes, completions);
    this.queueKey = queueKey;
  }

  @Override
  void onPosted(Send send, SendRequest request) {
    SimDomain.Handle handle = (SimDomain.Handle) request.handle();
    require(send.opcode() == SendRequest.Opcode.SEND, "a datagram is not a SEND");
    require(send.length() <= 128 << device.port().mtu(), "a datagram is longer than the MTU");
    require(device.held.contains(handle) && handle.domain == domain, "a bad address handle");
    handle.sends++;
    destinations.add(new Destination(handle, request.remoteNumber()));
    network.soon(this::sendOldest);
  }

  @Override
  void onChange() {
    if (!isWorking()) {
      destinations.forEach(destination -> destination.handle().sends--);
      destinations.clear();
    }
  }

  private void sendOldest() {
    if (!isWorking()) {
      return;
    }
    Destination to = destinations.remove();
    to.handle().sends--;
    byte[] bytes = gather(sends.get(0));
    endOldest(bytes == null ? WorkCompletion.LOCAL_PROTECTION : WorkCompletion.SUCCESS);
    SimDevice target = network.reach(device, to.handle().path);
    boolean withHeader = !to.handle().path.gid().isNone();
    if (bytes == null || target == null || !device.passes(target, bytes.length)) {
      network.onLoss.run();
    } else {
      for (long delay : network.datagramDelays.apply(bytes)) {
        network.after(
            delay,
            () -> {
              if (target.pairs.get(to.number()) instanceof SimDatagramPair pair) {
                pair.receive(bytes, this, withHeader);
              }
            });
      }
    }
  }

  private void receive(byte[] bytes, SimDatagramPair sender, boolean withHeader) {
    if (!isWorking() || !device.isUp() || sender.queueKey != queueKey || receives.isEmpty()) {
      device.network.onLoss.run();
      return;
    }
    Port from = sender.device.port();
    ByteBuffer packet = ByteBuffer.allocate(HEADER_BYTES + bytes.length).put(HEADER_BYTES, bytes);
    packet.put(SOURCE_GID_AT, withHeader ? from.gid().bytes() : new Gid(-1, -1).bytes());
    int status = scatter(packet.array(), List.of(receives.element().range()));
    WorkCompletion completion = takeReceive(status);
    if (status == WorkCompletion.SUCCESS) {
      completion.opcode = WorkCompletion.RECEIVED;
      completion.bytes = packet.capacity();
      completion.hasHeader = withHeader;
      completion.senderQueuePair = sender.number();
      completion.senderLid = from.lid();
    }
    end(completion);
    if (status != WorkCompletion.SUCCESS) {
      fail();
    }
  }
}
