package io.mpxyd.daemon.client;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.proxy.CompletionQueue;
import io.mpxyd.daemon.proxy.Proxy;
import io.mpxyd.daemon.proxy.QueuePair;
import io.mpxyd.daemon.proxy.ReceiveQueue;
import io.mpxyd.daemon.proxy.RingWatch;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.mix.MixStatus;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/** A client's requests about its doorbell, its queues and its queue pairs. */
final class QueueRequests {

  private record Placed<T>(T queue, PlacedRing ring) {}

  final Handles<Endpoint> endpoints;
  private final Client client;
  private final Account account;
  private final Doorbell doorbell;
  private final Proxy proxy;
  private final Handles<Placed<CompletionQueue>> completionQueues;
  private final Handles<Placed<ReceiveQueue>> receiveQueues;

  QueueRequests(Client client) {
    this.client = client;
    this.proxy = client.services.proxy();
    account = client.account;
    doorbell = client.doorbell;
    endpoints = new Handles<>("endpoint", account, Quota.ENDPOINTS);
    completionQueues = new Handles<>("completion queue", account, Quota.HANDLES);
    receiveQueues = new Handles<>("receive queue", account, Quota.HANDLES);
  }

  void openDoorbell(ByteBuffer request) {
    if (!client.can(Mix.CAN_USE_RINGS)) {
      throw new Refused(MixStatus.EPERM, "rings need the capability RINGS: ask for it in HELLO");
    }
    Region region = client.memoryRequests.mappedRegion(MixDoorbell.REGION_ID.get(request));
    long offset = MixDoorbell.OFFSET.getLong(request);
    if (doorbell.isOpen()) {
      throw Refused.inUse("this client already has a doorbell");
    }
    if (offset % Ring.ALIGNMENT != 0 || !region.memory().holds(offset, ReadyMap.BYTES)) {
      throw Refused.invalid("the ready map must lie inside its region, at a multiple of 64");
    }
    try {
      client.socket.openDoorbell();
    } catch (IOException failure) {
      throw new Refused(
          MixStatus.ENOMEM, "the daemon cannot make a doorbell: " + failure.getMessage());
    }
    region.pin();
    doorbell.open(new ReadyMap(region.memory(), offset));
    client.respond(request);
  }

  void createCompletionQueue(ByteBuffer request) {
    PlacedRing ring =
        ring(request, MixQueue.RING_AT, CompletionSlot.BYTES, Limits.MAX_COMPLETION_DEPTH);
    CompletionQueue queue = new CompletionQueue(proxy, client, ring.ring());
    MixQueue.ID.put(request, completionQueues.add(id -> new Placed<>(queue, ring)));
    attach(ring, queue.watch());
    client.count(Counter.MCM_CQ_CREATE);
    client.respond(request);
  }

  void freeCompletionQueue(ByteBuffer request) {
    int id = MixHdr.REQ_ID.get(request);
    Placed<CompletionQueue> placed = completionQueues.get(id);
    if (placed.queue().isInUse()) {
      throw Refused.inUse("the completion queue still has endpoints: close them first");
    }
    completionQueues.remove(id);
    closeCompletionQueue(placed);
    client.respond(request);
  }

  void createReceiveQueue(ByteBuffer request) {
    PlacedRing ring = ring(request, MixQueue.RING_AT, WorkSlot.RECEIVE_BYTES, Limits.MAX_DEPTH);
    ReceiveQueue queue = new ReceiveQueue(proxy, client, ring.ring());
    MixQueue.ID.put(request, receiveQueues.add(id -> new Placed<>(queue, ring)));
    attach(ring, queue.watch());
    client.count(Counter.MCM_SRQ_CREATE);
    client.respond(request);
  }

  void freeReceiveQueue(ByteBuffer request) {
    int id = MixHdr.REQ_ID.get(request);
    Placed<ReceiveQueue> placed = receiveQueues.get(id);
    if (placed.queue().isInUse()) {
      throw Refused.inUse("the receive queue still has endpoints: close them first");
    }
    receiveQueues.remove(id);
    closeReceiveQueue(placed);
    client.respond(request);
  }

  void createEndpoint(ByteBuffer request) {
    MixRingQp.QP_ID.put(request, endpoints.add(id -> newEndpoint(id, request)));
    client.count(Counter.MCM_QP_CREATE);
    client.respond(request);
  }

  void freeEndpoint(ByteBuffer request) {
    int id = MixHdr.REQ_ID.get(request);
    closeEndpoint(endpoints.get(id), Cause.ABORTED, "its endpoint was freed");
    endpoints.remove(id);
    client.respond(request);
  }

  void close(Cause cause, String text) {
    endpoints.all().forEach(endpoint -> closeEndpoint(endpoint, cause, text));
    receiveQueues.all().forEach(this::closeReceiveQueue);
    completionQueues.all().forEach(this::closeCompletionQueue);
    List.of(endpoints, receiveQueues, completionQueues).forEach(Handles::clear);
    doorbell.close();
  }

  private Endpoint newEndpoint(int id, ByteBuffer request) {
    Zone zone = client.memoryRequests.zones.get(MixRingQp.ZONE.getLong(request));
    CompletionQueue completions = completionQueues.get(MixRingQp.CQ_ID.get(request)).queue();
    PlacedRing sends = ring(request, MixRingQp.SEND_RING_AT, WorkSlot.SEND_BYTES, Limits.MAX_DEPTH);
    int sharedId = MixRingQp.SRQ_ID.get(request);
    List<PlacedRing> rings = List.of(sends);
    ReceiveQueue receives;
    if (sharedId != 0) {
      receives = receiveQueues.get(sharedId).queue();
    } else {
      PlacedRing own =
          ring(request, MixRingQp.RECV_RING_AT, WorkSlot.RECEIVE_BYTES, Limits.MAX_DEPTH);
      if (own.readyBit() == sends.readyBit()) {
        throw Refused.inUse("each ring needs a bit of its own");
      }
      account.requireRoom(Quota.QUEUE_BYTES, sends.bytes() + own.bytes());
      rings = List.of(sends, own);
      receives = new ReceiveQueue(proxy, client, own.ring());
      attach(own, receives.watch());
    }
    int token = MixRingQp.TOKEN.get(request);
    QueuePair pair =
        new QueuePair(
            proxy,
            client,
            new QueuePair.Parts(token, zone, sends.ring(), receives, sharedId == 0, completions));
    attach(sends, pair.watch());
    client.copyRequests.serve(pair);
    return new Endpoint(client, id, pair, rings);
  }

  PlacedRing ring(ByteBuffer request, int at, int slotBytes, int maxSlots) {
    if (!doorbell.isOpen()) {
      throw Refused.invalid("rings need DOORBELL_OPEN first");
    }
    PlacedRing ring = PlacedRing.read(request, at, slotBytes, maxSlots, client.memoryRequests);
    if (doorbell.isTaken(ring.readyBit())) {
      throw Refused.inUse("each ring needs a bit of its own");
    }
    account.requireRoom(Quota.QUEUE_BYTES, ring.bytes());
    return ring;
  }

  void attach(PlacedRing ring, RingWatch watch) {
    ring.region().pin();
    doorbell.attach(ring, watch);
    account.charge(Quota.QUEUE_BYTES, ring.bytes());
  }

  void detach(PlacedRing ring) {
    ring.region().unpin();
    doorbell.detach(ring);
    account.refund(Quota.QUEUE_BYTES, ring.bytes());
  }

  private void closeEndpoint(Endpoint endpoint, Cause cause, String text) {
    endpoint.end(cause, text);
    // What has finished is shown now: once the rings are closed, it never would be.
    proxy.publish();
    endpoint.pair.close();
    endpoint.rings.forEach(this::detach);
    client.socketRequests.release(endpoint);
    client.count(Counter.MCM_QP_FREE);
  }

  private void closeReceiveQueue(Placed<ReceiveQueue> placed) {
    placed.queue().close();
    detach(placed.ring());
    client.count(Counter.MCM_SRQ_FREE);
  }

  private void closeCompletionQueue(Placed<CompletionQueue> placed) {
    placed.queue().close();
    detach(placed.ring());
    client.count(Counter.MCM_CQ_FREE);
  }
}
