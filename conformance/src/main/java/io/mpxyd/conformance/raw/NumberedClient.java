package io.mpxyd.conformance.raw;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixAddress;
import io.mpxyd.protocol.mix.MixAsync;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixKeyed;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPair;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRingQp;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.locks.LockSupport;

/** A client with the capability NUMBERED, and a thread that carries out its copy orders. */
public final class NumberedClient {
  public static final int ALL_ACCESS = 15;

  /** Where its keyed memory claims to lie, beyond its offset in a region. */
  private static final long ADDRESS = 0x7f12_3456_0000L;

  private static final long PAUSE_NANOS = 500_000;

  public final RawClient raw;
  public final Session session;
  public final int lid;
  public final byte[] gid;

  private final ClientRing orders;
  private volatile boolean closed;

  private NumberedClient(Trial trial) {
    raw =
        RawClient.openWithRings(
            trial, Mix.CAN_REGISTER | Mix.CAN_FAIL_COPIES | Mix.CAN_NOTIFY | Mix.CAN_NUMBER);
    session = raw.session;
    orders = raw.ring(64, CopySlot.BYTES);
    session.call(orders.describe(Message.of(MixOp.COPY_RING_OPEN), MixQueue.RING_AT));
    session.call(Message.of(MixOp.STAGING_ADD, raw.mapRegion(8 << 20).region()));
    Message address = session.call(Message.of(MixOp.QUERY_ADDRESS));
    lid = (int) address.get(MixAddress.LID);
    gid = MixAddress.GID.get(address.bytes(), 0);
  }

  public static NumberedClient open(Trial trial) {
    NumberedClient client = new NumberedClient(trial);
    Thread copier = new Thread(client::copyUntilClosed, "copier");
    copier.setDaemon(true);
    copier.start();
    trial.own(
        () -> {
          client.closed = true;
          copier.join();
        });
    return client;
  }

  /** The GID of a daemon at that address, which must have its own port if it is IPv6. */
  public static byte[] gidOf(InetSocketAddress daemon) {
    byte[] ip = daemon.getAddress().getAddress();
    return ip.length == 16
        ? ip
        : ByteBuffer.allocate(16)
            .putLong(0xfe80L << 48)
            .putShort((short) 0x26d)
            .putShort((short) daemon.getPort())
            .put(ip)
            .array();
  }

  /** For those bytes, which spans are to call by their offset in their region. */
  public Message keyRequest(Span hidden, int access) {
    return Message.of(MixOp.KEY_REGISTER, Mix.REGION_FALLIBLE)
        .with(MixKeyed.ZONE, raw.zone)
        .with(MixKeyed.ADDRESS, ADDRESS + hidden.offset())
        .with(MixKeyed.IOVA, hidden.offset())
        .with(MixKeyed.LENGTH, hidden.length())
        .with(MixKeyed.ACCESS, access);
  }

  public Span keyed(Span hidden, Message request) {
    return keyed(hidden, (int) session.call(request).get(MixKeyed.KEY));
  }

  /** For bytes that have been given that key. */
  public Span keyed(Span hidden, int key) {
    raw.regions.put(key, hidden.memory());
    return new Span(key, hidden.memory(), hidden.offset(), hidden.length());
  }

  /** Zeroed. */
  public Span keyed(int bytes, int access) {
    Span hidden = raw.allocate(bytes);
    return keyed(hidden, keyRequest(hidden, access));
  }

  public Span keyed(int bytes) {
    return keyed(bytes, ALL_ACCESS);
  }

  public static Handle handleOf(Span keyed) {
    return new Handle(keyed.offset(), keyed.region());
  }

  /** In RESET. */
  public NumberedRawPair pair() {
    return pair(raw.ring(RawClient.DEPTH, WorkSlot.RECEIVE_BYTES), 0);
  }

  /** With a shared queue's id, the receive ring is that queue's. */
  public NumberedRawPair pair(ClientRing receives, int sharedId) {
    return pair(MixOp.PAIR_CREATE, receives, sharedId);
  }

  NumberedRawPair pair(MixOp create, ClientRing receives, int sharedId) {
    ClientRing sends = raw.ring(RawClient.DEPTH, WorkSlot.SEND_BYTES);
    Completions ofSends = raw.completions(RawClient.DEPTH);
    Completions ofReceives = raw.completions(RawClient.DEPTH);
    Message request =
        receives
            .describe(raw.pairRequest(sends, ofSends), MixRingQp.RECV_RING_AT)
            .resized(MixPair.LAYOUT.size())
            .with(MixHdr.OP, create.code)
            .with(MixRingQp.SRQ_ID, sharedId)
            .with(MixPair.RECV_CQ_ID, ofReceives.id);
    return new NumberedRawPair(
        this,
        session.call(request),
        (int) request.get(MixRingQp.TOKEN),
        new NumberedRawPair.Queue(sends, ofSends),
        new NumberedRawPair.Queue(receives, ofReceives));
  }

  public void expectEvent(int id, int type) {
    session.event(MixOp.ASYNC_EVENT).expect(MixAsync.ID, id).expect(MixAsync.TYPE, type);
  }

  private void copyUntilClosed() {
    for (long done = 0; !closed; LockSupport.parkNanos(PAUSE_NANOS)) {
      for (; done < orders.ring.produced(); orders.release(++done)) {
        carryOut(orders.ring.bytes(), orders.ring.slotAt(done));
      }
    }
  }

  /** An order that names no memory of ours fails, and so fails its request. */
  private void carryOut(ByteBuffer slots, int at) {
    int kind = slots.get(at + CopySlot.KIND);
    int length = slots.getInt(at + CopySlot.LENGTH);
    int region = slots.getInt(at + CopySlot.REGION);
    long offset =
        slots.getLong(at + CopySlot.REGION_OFFSET) - (region >= MixKeyed.FIRST_KEY ? ADDRESS : 0);
    Memory memory = raw.regions.get(region);
    Memory staging = raw.regions.get(slots.getInt(at + CopySlot.STAGING));
    int reach = kind <= CopySlot.STORE ? length : Long.BYTES;
    if (memory == null || staging == null || !memory.holds(offset, reach)) {
      slots.put(at + CopySlot.OUTCOME, (byte) CopySlot.FAULTED);
      return;
    }
    ByteBuffer own = memory.slice(offset, reach).order(ByteOrder.LITTLE_ENDIAN);
    ByteBuffer shared =
        staging
            .slice(slots.getLong(at + CopySlot.STAGING_OFFSET), length)
            .order(ByteOrder.LITTLE_ENDIAN);
    if (kind == CopySlot.FETCH) {
      shared.put(own);
    } else if (kind == CopySlot.STORE) {
      own.put(shared);
    } else {
      long old = own.getLong(0);
      long swapped = old == shared.getLong(0) ? shared.getLong(Long.BYTES) : old;
      own.putLong(0, kind == CopySlot.FETCH_AND_ADD ? old + shared.getLong(0) : swapped);
      shared.putLong(0, old);
    }
  }
}
