package io.mpxyd.daemon.client;

import static java.util.Objects.requireNonNull;

import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.config.Resource;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.proxy.Proxy;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.MixSge;
import io.mpxyd.protocol.mcm.MixWr;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCq;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixQp;
import io.mpxyd.protocol.mix.MixQpAttr;
import io.mpxyd.protocol.mix.MixSr;
import io.mpxyd.protocol.mix.MixStatus;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/** The requests of a client without rings: its queues, its pairs, and its work. */
final class SocketRequests {
  /**
   * What each slot counts against the limit on bytes of queues. That is several times its size,
   * since this memory is the daemon's own, as are the events that the client has not read.
   */
  private static final int CHARGE_PER_SLOT = 4096;

  private final Client client;
  private final Proxy proxy;
  private final MemoryRequests memory;
  private final Endpoints endpoints;
  private final Handles<SocketQueue> queues;
  private final Map<Integer, SocketPair> pairs = new HashMap<>();

  SocketRequests(Client client, Proxy proxy, MemoryRequests memory, Endpoints endpoints) {
    this.client = client;
    this.proxy = proxy;
    this.memory = memory;
    this.endpoints = endpoints;
    queues = new Handles<>("completion queue", client.account, Quota.HANDLES);
  }

  void createQueue(ByteBuffer request) {
    requireNoRings();
    long context = MixCq.CQ_CTX.getLong(request);
    MixCq.CQ_ID.put(request, queues.add(id -> new SocketQueue(client, id, context)));
    client.count(Counter.MCM_CQ_CREATE);
    client.respond(request);
  }

  void freeQueue(ByteBuffer request) {
    int id = MixHdr.REQ_ID.get(request);
    if (queues.get(id).users > 0) {
      throw Refused.inUse("the completion queue still has endpoints: close them first");
    }
    queues.remove(id);
    client.count(Counter.MCM_CQ_FREE);
    client.respond(request);
  }

  void createEndpoint(ByteBuffer request) {
    requireNoRings();
    SocketPair.Parts parts =
        new SocketPair.Parts(
            memory.zones.get(MixHdr.REQ_ID.get(request)),
            queues.get(MixQpAttr.SCQ_ID.get(request, MixQp.QP_T_AT)),
            queues.get(MixQpAttr.RCQ_ID.get(request, MixQp.QP_R_AT)));
    SocketPair.Shape shape =
        new SocketPair.Shape(
            SocketSide.Shape.ofSends(depth(MixQpAttr.MAX_SEND_WR.get(request, MixQp.QP_T_AT))),
            SocketSide.Shape.ofReceives(depth(MixQpAttr.MAX_RECV_WR.get(request, MixQp.QP_R_AT))));
    int id = endpoints.add(free -> newQueues(free, shape, parts));
    MixQpAttr.QP_ID.put(request, MixQp.QP_T_AT, id);
    MixQpAttr.MAX_SEND_WR.put(request, MixQp.QP_T_AT, shape.sends().depth());
    MixQpAttr.MAX_RECV_WR.put(request, MixQp.QP_R_AT, shape.receives().depth());
    MixQpAttr.MAX_SEND_SGE.put(request, MixQp.QP_T_AT, Limits.MAX_SPANS);
    MixQpAttr.MAX_RECV_SGE.put(request, MixQp.QP_R_AT, Limits.MAX_SPANS);
    MixQp.M_INLINE.put(request, Limits.MAX_INLINE_BYTES);

    client.respond(request);
  }

  void send(ByteBuffer request) {
    int opcode = MixWr.OPCODE.get(request, MixSr.WR_AT);
    if (opcode < 0 || opcode > Opcode.READ) {
      throw new ProtocolViolation("its SEND has an unknown opcode");
    }
    if (!MixSr.isInline(request)) {
      checkSges(request);
    } else if (opcode == Opcode.READ || MixSr.LEN.get(request) > Limits.MAX_INLINE_BYTES) {
      throw new ProtocolViolation("its inline SEND is a READ, or has over 256 bytes");
    }
    pair(request).post(request, opcode);
  }

  void receive(ByteBuffer request) {
    checkSges(request);
    pair(request).post(request, Opcode.RECEIVE);
  }

  void close() {
    queues.all().forEach(queue -> client.count(Counter.MCM_CQ_FREE));
    queues.clear();
  }

  private Endpoints.Queues newQueues(int id, SocketPair.Shape shape, SocketPair.Parts parts) {
    long charge = (long) shape.depths() * CHARGE_PER_SLOT;
    client.account.requireRoom(Quota.QUEUE_BYTES, charge);
    long heapBytes = (long) shape.depths() * HeapCosts.SOCKET_SLOT;
    client.account.requireRoom(Resource.HEAP_BYTES, heapBytes);
    Region region = memory.addOwnRegion(-id, shape.bytes());
    client.account.charge(Quota.QUEUE_BYTES, charge);
    client.account.charge(Resource.HEAP_BYTES, heapBytes);
    parts.sendQueue().users++;
    parts.receiveQueue().users++;
    SocketPair pair = new SocketPair(client, proxy, id, region, shape, parts);
    pairs.put(id, pair);
    return new Endpoints.Queues(
        pair.pair,
        () -> {
          pairs.remove(id);
          pair.close();
          parts.sendQueue().users--;
          parts.receiveQueue().users--;
          client.account.refund(Quota.QUEUE_BYTES, charge);
          client.account.refund(Resource.HEAP_BYTES, heapBytes);
          memory.free(region);
        });
  }

  private SocketPair pair(ByteBuffer request) {
    requireNoRings();
    return requireNonNull(pairs.get(endpoints.get(MixSr.QP_ID.get(request)).id));
  }

  /** So no slot that a client writes can name one of the daemon's own regions. */
  private void requireNoRings() {
    if (client.can(Mix.CAN_USE_RINGS)) {
      throw new Refused(
          MixStatus.EPERM, "a session with the capability RINGS posts only through rings");
    }
  }

  private static void checkSges(ByteBuffer request) {
    long count = MixWr.NUM_SGE.getLong(request, MixSr.WR_AT);
    if (count > Limits.MAX_SPANS) {
      throw new ProtocolViolation("its request has over 4 SGEs");
    }
    long total = 0;
    for (int i = 0; i < count; i++) {
      total += MixSge.LENGTH.getLong(request, MixSr.SGE_AT + i * MixSge.LAYOUT.size());
    }
    if (total > Limits.MAX_MESSAGE_BYTES) {
      throw new ProtocolViolation("a request is longer than 1 GiB");
    }
  }

  private static int depth(int wanted) {
    if (wanted < 1 || wanted > Limits.MAX_DEPTH) {
      throw Refused.invalid("a queue pair's depths must be from 1 to " + Limits.MAX_DEPTH);
    }
    return Integer.highestOneBit(2 * wanted - 1);
  }
}
