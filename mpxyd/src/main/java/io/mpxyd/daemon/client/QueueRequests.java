package io.mpxyd.daemon.client;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.proxy.Proxy;
import io.mpxyd.daemon.proxy.QueuePair;
import io.mpxyd.daemon.proxy.queue.CompletionRing;
import io.mpxyd.daemon.proxy.queue.ReceiveQueue;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRingQp;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A client's requests about the queues and queue pairs that it lays out in rings. */
final class QueueRequests {

  private record Placed<T>(T queue, PlacedRing ring) {}

  private final Client client;
  private final Account account;
  private final Doorbell doorbell;
  private final Proxy proxy;
  private final MemoryRequests memory;
  private final Endpoints endpoints;
  private final CopyRequests copies;
  private final Handles<Placed<CompletionRing>> completionQueues;
  private final Handles<Placed<ReceiveQueue>> receiveQueues;

  QueueRequests(
      Client client,
      Proxy proxy,
      MemoryRequests memory,
      Doorbell doorbell,
      Endpoints endpoints,
      CopyRequests copies) {
    this.client = client;
    this.proxy = proxy;
    this.memory = memory;
    this.doorbell = doorbell;
    this.endpoints = endpoints;
    this.copies = copies;
    account = client.account;
    completionQueues = new Handles<>("completion queue", account, Quota.HANDLES);
    receiveQueues = new Handles<>("receive queue", account, Quota.HANDLES);
  }

  void createCompletionQueue(ByteBuffer request) {
    PlacedRing ring =
        doorbell.place(
            request, MixQueue.RING_AT, CompletionSlot.BYTES, Limits.MAX_COMPLETION_DEPTH);
    CompletionRing queue = new CompletionRing(proxy.rings(), client, ring.ring(), client::wake);
    MixQueue.ID.put(request, completionQueues.add(id -> new Placed<>(queue, ring)));
    doorbell.attach(ring, queue.watch());
    client.count(Counter.MCM_CQ_CREATE);
    client.respond(request);
  }

  void freeCompletionQueue(ByteBuffer request) {
    int id = MixHdr.REQ_ID.get(request);
    Placed<CompletionRing> placed = completionQueues.get(id);
    if (placed.queue().isInUse()) {
      throw Refused.inUse("the completion queue still has endpoints: close them first");
    }
    completionQueues.remove(id);
    closeCompletionQueue(placed);
    client.respond(request);
  }

  void createReceiveQueue(ByteBuffer request) {
    PlacedRing ring =
        doorbell.place(request, MixQueue.RING_AT, WorkSlot.RECEIVE_BYTES, Limits.MAX_DEPTH);
    ReceiveQueue queue = new ReceiveQueue(proxy.rings(), client, ring.ring());
    MixQueue.ID.put(request, receiveQueues.add(id -> new Placed<>(queue, ring)));
    doorbell.attach(ring, queue.watch());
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
    MixRingQp.QP_ID.put(request, endpoints.add(id -> newQueues(request)));
    client.respond(request);
  }

  /** After its endpoints. */
  void close() {
    receiveQueues.all().forEach(this::closeReceiveQueue);
    completionQueues.all().forEach(this::closeCompletionQueue);
    receiveQueues.clear();
    completionQueues.clear();
  }

  private Endpoints.Queues newQueues(ByteBuffer request) {
    Zone zone = memory.zones.get(MixRingQp.ZONE.getLong(request));
    CompletionRing completions = completionQueues.get(MixRingQp.CQ_ID.get(request)).queue();
    PlacedRing sends =
        doorbell.place(request, MixRingQp.SEND_RING_AT, WorkSlot.SEND_BYTES, Limits.MAX_DEPTH);
    int sharedId = MixRingQp.SRQ_ID.get(request);
    List<PlacedRing> rings = new ArrayList<>(List.of(sends));
    ReceiveQueue receives;
    if (sharedId != 0) {
      receives = receiveQueues.get(sharedId).queue();
    } else {
      PlacedRing own =
          doorbell.place(request, MixRingQp.RECV_RING_AT, WorkSlot.RECEIVE_BYTES, Limits.MAX_DEPTH);
      if (own.readyBit() == sends.readyBit()) {
        throw Refused.inUse("each ring needs a bit of its own");
      }
      account.requireRoom(Quota.QUEUE_BYTES, sends.bytes() + own.bytes());
      rings.add(own);
      receives = new ReceiveQueue(proxy.rings(), client, own.ring());
      doorbell.attach(own, receives.watch());
    }
    int token = MixRingQp.TOKEN.get(request);
    QueuePair pair =
        new QueuePair(
            proxy,
            client,
            new QueuePair.Parts(token, zone, sends.ring(), receives, sharedId == 0, completions));
    doorbell.attach(sends, pair.watch());
    copies.serve(pair);
    return new Endpoints.Queues(pair, () -> rings.forEach(doorbell::detach));
  }

  private void closeReceiveQueue(Placed<ReceiveQueue> placed) {
    placed.queue().close();
    doorbell.detach(placed.ring());
    client.count(Counter.MCM_SRQ_FREE);
  }

  private void closeCompletionQueue(Placed<CompletionRing> placed) {
    placed.queue().close();
    doorbell.detach(placed.ring());
    client.count(Counter.MCM_CQ_FREE);
  }
}
