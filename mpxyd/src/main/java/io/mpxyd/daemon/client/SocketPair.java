package io.mpxyd.daemon.client;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.proxy.Proxy;
import io.mpxyd.daemon.proxy.QueuePair;
import io.mpxyd.daemon.proxy.queue.CompletionRing;
import io.mpxyd.daemon.proxy.queue.ReceiveQueue;
import io.mpxyd.protocol.mcm.MixWr;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.MixSr;
import java.nio.ByteBuffer;

/**
 * A queue pair of a client without rings. The daemon plays that client's part on rings in memory of
 * its own, so the proxy serves both kinds of client alike. It always sleeps on the completion ring.
 */
final class SocketPair {

  final SocketSide sends;
  final SocketSide receives;
  final QueuePair pair;

  private final int id;
  private final Ring finished;
  private final CompletionRing completions;
  private final ReceiveQueue receiveQueue;
  private boolean ended;

  /** The depths, which are powers of two. */
  record Shape(SocketSide.Shape sends, SocketSide.Shape receives) {
    int depths() {
      return sends.depth() + receives.depth();
    }

    /** Room for every request and the two entries of the connection, so that it never fills. */
    int completionSlots() {
      return 2 * Integer.highestOneBit(depths() + 1);
    }

    int bytes() {
      return sends.bytes()
          + receives.bytes()
          + Ring.sizeOf(completionSlots(), CompletionSlot.BYTES);
    }
  }

  record Parts(Zone zone, SocketQueue sendQueue, SocketQueue receiveQueue) {}

  SocketPair(Client client, Proxy proxy, int id, Region region, Shape shape, Parts parts) {

    this.id = id;

    int receivesAt = shape.sends().bytes();
    sends = new SocketSide(region, 0, shape.sends(), parts.sendQueue());
    receives = new SocketSide(region, receivesAt, shape.receives(), parts.receiveQueue());
    finished =
        new Ring(
            region.memory(),
            receivesAt + shape.receives().bytes(),
            shape.completionSlots(),
            CompletionSlot.BYTES);
    finished.announceSleep();
    completions =
        new CompletionRing(proxy.rings(), client, finished, (moved, urgent) -> wake(moved));
    receiveQueue = new ReceiveQueue(proxy.rings(), client, receives.ring);
    pair =
        new QueuePair(
            proxy,
            client,
            new QueuePair.Parts(id, parts.zone(), sends.ring, receiveQueue, true, completions));
  }

  void post(ByteBuffer request, int opcode) {
    boolean receive = opcode == Opcode.RECEIVE;
    SocketSide side = receive ? receives : sends;
    if (ended) {
      side.flush(id, MixWr.WR_ID.getLong(request, MixSr.WR_AT), opcode);
      side.queue.flush();
    } else {
      side.post(request, opcode);
      (receive ? receiveQueue.watch() : pair.watch()).onAlarm();
    }
  }

  /** After the pair's own close. */
  void close() {
    completions.close();
  }

  private void wake(Ring moved) {
    if (!moved.claimSleepers()) {
      return;
    }
    ByteBuffer slots = finished.bytes();
    for (long position = finished.released(); position < finished.produced(); position++) {
      forward(slots, finished.slotAt(position));
    }
    finished.release(finished.produced());
    finished.announceSleep();
    sends.queue.flush();
    receives.queue.flush();
  }

  private void forward(ByteBuffer slots, int at) {
    int outcome = slots.getInt(at + CompletionSlot.KIND);
    int kind = CompletionSlot.kind(outcome);
    long requestId = slots.getLong(at + CompletionSlot.ID);
    long value = slots.getLong(at + CompletionSlot.VALUE);
    if (kind == CompletionSlot.KIND_ENDED) {
      ended = true;
      sends.flushFrom(requestId, id);
      receives.flushFrom(value, id);
    } else if (kind != CompletionSlot.KIND_ESTABLISHED) {
      SocketSide side = Opcode.isOutbound(kind) ? sends : receives;
      side.queue.add(id, requestId, outcome, slots.getInt(at + CompletionSlot.LENGTH), (int) value);
    }
  }
}
