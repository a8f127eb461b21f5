package io.mpxyd.conformance.raw;

import static io.mpxyd.channel.Libc.C;
import static java.util.Objects.requireNonNull;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.EventFd;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Mismatch;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixGrant;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPz;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.mix.MixStatus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** An open session with a zone and memory; and with a doorbell, if it uses rings. */
public final class RawClient {
  public static final int DEPTH = 64;
  private static final int ARENA_BYTES = 128 << 10;

  // No two bytes of these are alike, so a wrong byte order shows.
  private static final long FIRST_REQUEST_ID = 0x8172635445360000L;
  private static final int FIRST_TOKEN = 0x91a2b300;
  private static final long GRANT_ADDRESS = 0x7f6e5d4c3b2a1000L;

  public final Session session;
  public final long zone;

  /** By their ids. A copier's thread reads it too. */
  final Map<Integer, Memory> regions = new ConcurrentHashMap<>();

  private final Trial trial;
  private Span unused;
  private @Nullable ReadyMap readyMap;
  private int doorbell = UnixTransfer.NO_DESCRIPTOR;
  private boolean silent;
  private int nextBit;
  private int pairs;
  private long requests;

  private RawClient(Trial trial, int capabilities) {
    this.trial = trial;
    session = Session.open(trial, capabilities);
    zone = createZone();
    unused = mapRegion(ARENA_BYTES);
  }

  /** A client that uses rings. */
  public static RawClient open(Trial trial) {
    return openWithRings(trial, 0);
  }

  /** Likewise, with further capabilities. */
  public static RawClient openWithRings(Trial trial, int capabilities) {
    RawClient client = open(trial, Mix.CAN_USE_RINGS | Mix.CAN_PICK_PORT | capabilities);
    client.openDoorbell(client.allocate(ReadyMap.BYTES));
    return client;
  }

  /** A client whose rings are watched, and which never rings its doorbell. */
  public static RawClient openWatched(Trial trial) {
    RawClient client = openWithRings(trial, Mix.CAN_WATCH);
    client.silent = true;
    return client;
  }

  /** A client that has no doorbell. */
  public static RawClient open(Trial trial, int capabilities) {
    return new RawClient(trial, capabilities);
  }

  public long createZone() {
    return session.call(Message.of(MixOp.PZ_CREATE)).get(MixPz.IB_PD);
  }

  /** A new region, zeroed and ready. */
  public Span mapRegion(int size) {
    SealedMemory.Created created = createMemory(size);
    Message ready =
        offerRegion(created.descriptor(), size).expect(MixHdr.STATUS, MixStatus.SUCCESS);
    regions.put((int) ready.get(MixRegion.REGION_ID), created.memory());
    return new Span((int) ready.get(MixRegion.REGION_ID), created.memory(), 0, size);
  }

  /** The caller closes the descriptor. */
  public SealedMemory.Created createMemory(int size) {
    try {
      SealedMemory.Created created = SealedMemory.create(size);
      trial.own(() -> SealedMemory.retire(created.memory()));
      return created;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Maps a peer's memory, and closes the descriptor when the case ends. */
  Memory view(int descriptor, long size) {
    trial.own(() -> C.close(descriptor));
    try {
      Memory memory = SealedMemory.view(descriptor, size);
      trial.own(() -> SealedMemory.retire(memory));
      return memory;
    } catch (IOException failure) {
      throw new Mismatch(
          "the peer's memory", "a sealed memfd", String.valueOf(failure.getMessage()));
    }
  }

  int takeBit() {
    return nextBit++;
  }

  /** Passes a descriptor with REGION_MAP, closes it, and returns REGION_READY. */
  public Message offerRegion(int descriptor, long size) {
    try {
      session.send(Message.of(MixOp.REGION_MAP).with(MixRegion.SIZE, size), descriptor);
    } finally {
      C.close(descriptor);
    }
    long id = session.response(MixOp.REGION_MAP).get(MixRegion.REGION_ID);
    return session.event(MixOp.REGION_READY).expect(MixRegion.REGION_ID, id);
  }

  /** Zeroed bytes that nothing else uses, at a multiple of 64. */
  public Span allocate(int size) {
    int taken = (size + Ring.ALIGNMENT - 1) & -Ring.ALIGNMENT;
    if (taken > unused.length()) {
      unused = mapRegion(Math.max(taken, ARENA_BYTES));
    }
    Span span = unused.part(0, size);
    unused = unused.part(taken, unused.length() - taken);
    return span;
  }

  public Message grantRequest(Span span, int rights) {
    return Message.of(MixOp.GRANT_OPEN)
        .with(MixGrant.ZONE, zone)
        .with(MixGrant.REGION_ID, span.region())
        .with(MixGrant.RIGHTS, rights)
        .with(MixGrant.OFFSET, span.offset())
        .with(MixGrant.LENGTH, span.length())
        .with(MixGrant.ADDRESS, GRANT_ADDRESS);
  }

  public Handle grant(Span span, int rights) {
    return grant(grantRequest(span, rights));
  }

  public Handle grant(Message request) {
    return new Handle(request.get(MixGrant.ADDRESS), (int) session.call(request).get(MixGrant.KEY));
  }

  public static Message doorbellRequest(Span map) {
    return Message.of(MixOp.DOORBELL_OPEN)
        .with(MixDoorbell.REGION_ID, map.region())
        .with(MixDoorbell.OFFSET, map.offset());
  }

  public void openDoorbell(Span map) {
    session.call(doorbellRequest(map));
    int passed = session.wire().takeDescriptor();
    Expect.that("the response to DOORBELL_OPEN", passed >= 0, "a descriptor", "none");
    trial.own(() -> C.close(passed));
    doorbell = passed;
    readyMap = new ReadyMap(map.memory(), map.offset());
  }

  public void ringDoorbell(int bit) {
    if (!silent) {
      requireNonNull(readyMap).set(bit);
      EventFd.ring(doorbell);
    }
  }

  /** Gives the next rings the bits from this one up. */
  public void useBitsFrom(int bit) {
    nextBit = bit;
  }

  /** Lays out a ring, of which the daemon does not know yet. */
  public ClientRing ring(int slots, int slotBytes) {
    return new ClientRing(this, slots, slotBytes, nextBit++);
  }

  public Completions completions(int slots) {
    return new Completions(session, ring(slots, CompletionSlot.BYTES));
  }

  /** Makes a shared receive queue, and returns its id. */
  public int share(ClientRing receives) {
    return (int)
        session
            .call(receives.describe(Message.of(MixOp.SRQ_CREATE), MixQueue.RING_AT))
            .get(MixQueue.ID);
  }

  /** A pair with rings of the usual depth, and a completion queue that they cannot fill. */
  public RingPair pair() {
    return pair(DEPTH, completions(4 * DEPTH));
  }

  /** Likewise, in another zone than the client's first. */
  public RingPair pairIn(long otherZone) {
    ClientRing sends = ring(DEPTH, WorkSlot.SEND_BYTES);
    ClientRing receives = ring(DEPTH, WorkSlot.RECEIVE_BYTES);
    Completions completions = completions(4 * DEPTH);
    Message request = pairRequest(sends, completions).with(MixRingQp.ZONE, otherZone);
    receives.describe(request, MixRingQp.RECV_RING_AT);
    return new RingPair(this, request, sends, receives, completions);
  }

  public RingPair pair(int depth, Completions completions) {
    return pair(
        ring(depth, WorkSlot.SEND_BYTES), ring(depth, WorkSlot.RECEIVE_BYTES), 0, completions);
  }

  /** With a shared queue's id, the receive ring is that queue's. */
  public RingPair pair(
      ClientRing sends, ClientRing receives, int sharedId, Completions completions) {
    Message request = pairRequest(sends, completions).with(MixRingQp.SRQ_ID, sharedId);
    if (sharedId == 0) {
      receives.describe(request, MixRingQp.RECV_RING_AT);
    }
    return new RingPair(this, request, sends, receives, completions);
  }

  /** A RING_QP_CREATE that lacks its receive side. */
  public Message pairRequest(ClientRing sends, Completions completions) {
    return sends
        .describe(Message.of(MixOp.RING_QP_CREATE), MixRingQp.SEND_RING_AT)
        .with(MixRingQp.ZONE, zone)
        .with(MixRingQp.CQ_ID, completions.id)
        .with(MixRingQp.TOKEN, FIRST_TOKEN + pairs++);
  }

  /** Listens on a port that the daemon picks, and returns it. */
  public int listen(int backlog) {
    return (int)
        session.call(Message.of(MixOp.LISTEN).with(MixListen.BACKLOG, backlog)).get(MixListen.SID);
  }

  /** The CM_ACCEPT or CM_REJECT for an event CM_REQ. */
  public static Message answer(MixOp op, Message request, byte... privateData) {
    return Message.of(op)
        .with(MixCm.CM_ID, request.get(MixCm.CM_ID))
        .with(McmMsg.P_SIZE, MixCm.MSG_AT, privateData.length)
        .with(McmMsg.P_DATA, MixCm.MSG_AT, privateData);
  }

  /** Connects two pairs of one daemon. */
  public static void join(Party requester, Party acceptor) {
    requester.connect(acceptor.client.listen(1));
    acceptor.accept(acceptor.client.session.event(MixOp.CM_REQ));
    requester.expectEstablished(MixOp.CM_REP);
    acceptor.expectEstablished(MixOp.CM_RTU);
  }

  long nextRequestId() {
    return FIRST_REQUEST_ID + requests++;
  }
}
