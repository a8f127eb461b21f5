package io.mpxyd.daemon.client;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.daemon.cm.Traffic;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.datagram.DatagramPair;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.proxy.NumberedPair;
import io.mpxyd.daemon.proxy.Proxy;
import io.mpxyd.daemon.proxy.QueuePair;
import io.mpxyd.daemon.proxy.queue.CompletionRing;
import io.mpxyd.daemon.proxy.queue.ReceiveQueue;
import io.mpxyd.daemon.proxy.staging.CopyRing;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.time.Watches.Watch;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixAsync;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixPair;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.mix.MixSrq;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A client's requests about the queues and queue pairs that it lays out in rings. */
final class QueueRequests {

  /** Makes a pair that has a number, at first and after each RESET. */
  interface PairMaker<T> {
    T make(QueuePair.Parts parts, CompletionRing receiveCompletions, CopyRing copies);
  }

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
    doorbell.attach(
        ring,
        () -> {
          queue.watch().onAlarm();
          if (client.can(Mix.CAN_NUMBER)) {
            queue.remind();
          }
        });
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

  void modifyReceiveQueue(ByteBuffer request) {
    int id = MixSrq.SRQ_ID.get(request);
    ReceiveQueue queue = receiveQueues.get(id).queue();
    long zone = MixSrq.ZONE.getLong(request);
    if (MixSrq.LIMIT.getLong(request) > queue.work.slots()) {
      throw Refused.invalid("the limit is more than the receive queue holds");
    }
    if (zone != 0) {
      queue.work.setZone(memory.zones.get(zone));
    }
    queue.setLimit(
        MixSrq.LIMIT.get(request),
        () -> client.send(NumberedRequests.event(id, MixAsync.SRQ_LIMIT_REACHED)));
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

  Endpoints.Queues newNumberedPair(ByteBuffer request, NumberedPair.Events events) {
    return newPair(
        request,
        (parts, receives, ring) -> new NumberedPair(proxy, client, parts, receives, ring, events),
        QueuePair::watch);
  }

  Endpoints.Queues newDatagramPair(ByteBuffer request, PairMaker<DatagramPair> maker) {
    return newPair(request, maker, DatagramPair::watch);
  }

  private <T extends Traffic> Endpoints.Queues newPair(
      ByteBuffer request, PairMaker<T> pairMaker, Function<T, Watch> watch) {
    CopyRing copyRing = copies.stagedRing();
    CompletionRing receives = completionQueues.get(MixPair.RECV_CQ_ID.get(request)).queue();
    PairRings rings = new PairRings(request);
    Function<QueuePair.Parts, T> maker = parts -> pairMaker.make(parts, receives, copyRing);
    return new Endpoints.Queues(
        rings.attach(MixRingQp.TOKEN.get(request), maker, watch),
        rings::detach,
        token -> {
          rings.detach();
          return rings.attach(token, maker, watch);
        });
  }

  private Endpoints.Queues newQueues(ByteBuffer request) {
    PairRings rings = new PairRings(request);
    QueuePair pair =
        rings.attach(
            MixRingQp.TOKEN.get(request),
            parts -> new QueuePair(proxy, client, parts),
            QueuePair::watch);
    copies.serve(pair);
    return new Endpoints.Queues(pair, rings::detach);
  }

  /** What a request for a pair names, checked. */
  private final class PairRings {
    private final Zone zone;
    private final CompletionRing completions;
    private final PlacedRing sends;
    private final @Nullable ReceiveQueue shared;
    private final PlacedRing receives;

    PairRings(ByteBuffer request) {
      zone = memory.zones.get(MixRingQp.ZONE.getLong(request));
      completions = completionQueues.get(MixRingQp.CQ_ID.get(request)).queue();
      sends =
          doorbell.place(request, MixRingQp.SEND_RING_AT, WorkSlot.SEND_BYTES, Limits.MAX_DEPTH);
      int sharedId = MixRingQp.SRQ_ID.get(request);
      if (sharedId != 0) {
        shared = receiveQueues.get(sharedId).queue();
        receives = receiveQueues.get(sharedId).ring();
        return;
      }
      shared = null;
      receives =
          doorbell.place(request, MixRingQp.RECV_RING_AT, WorkSlot.RECEIVE_BYTES, Limits.MAX_DEPTH);
      if (receives.readyBit() == sends.readyBit()) {
        throw Refused.inUse("each ring needs a bit of its own");
      }
      doorbell.requireRoom(2, sends.bytes() + receives.bytes());
    }

    <T> T attach(int token, Function<QueuePair.Parts, T> maker, Function<T, Watch> watch) {
      ReceiveQueue queue = shared;
      if (queue == null) {
        queue = new ReceiveQueue(proxy.rings(), client, receives.ring());
        doorbell.attach(receives, queue.watch());
      }
      T pair =
          maker.apply(
              new QueuePair.Parts(token, zone, sends.ring(), queue, shared == null, completions));
      doorbell.attach(sends, watch.apply(pair));
      return pair;
    }

    void detach() {
      doorbell.detach(sends);
      if (shared == null) {
        doorbell.detach(receives);
      }
    }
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
