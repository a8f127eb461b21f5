package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.Outcome;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.daemon.device.ReliablePair;
import io.mpxyd.daemon.device.WorkCompletion;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.WorkConnection;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmDatagram;
import io.mpxyd.protocol.mcm.RingAddress;
import io.mpxyd.protocol.mcm.RingWc;
import io.mpxyd.protocol.mcm.RingWr;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What every connection has on the device: its rings, its queue pairs and its completion queue. */
abstract class VerbsLane implements Lane {
  static final int TURN_ENTRIES = 64;

  /** Of a lost packet. Soft-RoCE takes 7 to mean for ever, and would never find a peer dead. */
  private static final int RETRIES = 6;

  private static final int FOR_EVER = 7;
  private static final int NOT_READY_TIMER = 12;
  private static final int MAX_HELD_MESSAGES = 16;
  private static final long TIMEOUT_UNIT_NANOS = 4096;

  final VerbsFabric fabric;
  final WorkConnection connection;
  final Tenant tenant;
  final Holdings held;
  final Domain domain;
  final CompletionWatch watch;
  final RingAddress wrRing;
  final RingAddress wcRing;

  /** Both rings, which the peer can write at any time. */
  final Memory rings;

  /** Upstream's QP2, which carries our WRs. */
  final Wire transmit;

  /** Where the peer's WRs arrive: upstream's QP1, or the same queue pair as {@link #transmit}. */
  Wire receive;

  private final int receives;
  private final WorkCompletion completion = new WorkCompletion();
  private boolean awake;

  /** Null unless its queue pairs are being connected. */
  private @Nullable List<Runnable> heldMessages;

  private boolean connected;
  private boolean released;

  /** What a lane is made from. The holdings already have all that the domain needs. */
  record Parts(VerbsFabric fabric, WorkConnection connection, Tenant tenant, Holdings held) {}

  VerbsLane(Parts parts, Domain domain, int wrSlots, int wcSlots, boolean twoPairs)
      throws DeviceException {
    fabric = parts.fabric();
    connection = parts.connection();
    tenant = parts.tenant();
    held = parts.held();
    this.domain = domain;
    int wcAt = wrSlots * RingWr.SLOT_BYTES;
    Registration keys =
        fabric.buffers.register(
            held,
            domain,
            wcAt + wcSlots * RingWc.SLOT_BYTES,
            Domain.LOCAL_WRITE | Domain.REMOTE_WRITE);
    rings = keys.memory();
    wrRing = new RingAddress(keys.address(0), keys.remoteKey(), RingWr.SLOT_BYTES, wrSlots - 1);
    wcRing = new RingAddress(keys.address(wcAt), keys.remoteKey(), RingWc.SLOT_BYTES, wcSlots - 1);
    receives = Math.min(wrSlots + wcSlots, fabric.sizes.queueDepth());
    int entries = 2 * fabric.sizes.sendDepth() + receives;
    watch = held.add(new CompletionWatch(fabric, entries, this::serve), CompletionWatch::close);
    transmit = new Wire(fabric, held, domain, watch.queue, receives);
    receive = twoPairs ? new Wire(fabric, held, domain, watch.queue, receives) : transmit;
  }

  /** The peer has written a ring entry, with this immediate word. */
  abstract void onEntry(int word);

  /** Acts on what has arrived and what has completed. */
  abstract void advance();

  /** Posts a bounded amount. Returns whether there may be more at once. */
  abstract boolean post();

  /** Its queue pairs can send. */
  void onConnected() {}

  /** A request of ours has ended. */
  void onSendEnded(Wire wire, long id, int status) {
    requireSuccess(status);
    wire.onCompleted(id);
  }

  @Override
  public final void wake() {
    if (!awake && connected && !released) {
      awake = true;
      fabric.schedule(this);
    }
  }

  @Override
  public final void wakeLazily() {
    wake();
  }

  @Override
  public void close() {
    release();
  }

  final boolean isConnected() {
    return connected;
  }

  final boolean isReleased() {
    return released;
  }

  /** Whether the device or the lane may still touch memory that the client has closed. */
  boolean usesClosedMemory() {
    return !released && connection.usesClosedMemory();
  }

  final boolean hasPair(int number) {
    return transmit.pair.number() == number || receive.pair.number() == number;
  }

  final int wrAt(int slot) {
    return slot * RingWr.SLOT_BYTES;
  }

  final int wcAt(int slot) {
    return wrAt(wrRing.end() + 1) + slot * RingWc.SLOT_BYTES;
  }

  /** Joins each of our queue pairs to the peer's that takes the other role. */
  final void connect(Path path, CmDatagram.Side theirs, int mtu, int readsOut) {
    if (released) {
      return;
    }
    try {
      for (int i = 0; i < receives; i++) {
        receive.postReceive();
      }
    } catch (Breakage failure) {
      onFailure(failure);
      return;
    }
    heldMessages = new ArrayList<>();
    ReliablePair.Target second = target(path, theirs.receive().qpn(), mtu, readsOut);
    join(
        receive,
        target(path, theirs.transmit().qpn(), mtu, readsOut),
        transmit == receive ? this::onJoined : () -> join(transmit, second, this::onJoined));
  }

  /** A REP or an RTU lets the peer send, so it and all that follow wait for the queue pairs. */
  static void sendWhenReady(@Nullable VerbsLane lane, Runnable send) {
    if (lane == null || lane.heldMessages == null) {
      send.run();
    } else if (lane.heldMessages.size() < MAX_HELD_MESSAGES) {
      lane.heldMessages.add(send);
    }
  }

  /** Takes what the device has completed. Returns whether there was anything. */
  final boolean serve() {
    if (released) {
      return false;
    }
    int served = 0;
    try {
      for (; served < TURN_ENTRIES && watch.queue.poll(completion); served++) {
        onCompletion();
      }
      if (connected) {
        advance();
      }
    } catch (RuntimeException failure) {
      onFailure(failure);
    }
    return served > 0;
  }

  /** Takes all that had completed when a CM message overtook it. */
  final void catchUp() {
    int turns = (2 * fabric.sizes.sendDepth() + receives) / TURN_ENTRIES + 1;
    while (turns > 0 && serve()) {
      turns--;
    }
  }

  final void flush() {
    awake = false;
    try {
      if (!released) {
        watch.start();
        if (post()) {
          wake();
        }
      }
    } catch (RuntimeException failure) {
      onFailure(failure);
    }
  }

  /** Stops the device at once, and then has the connection ended. */
  void onFailure(RuntimeException failure) {
    release();
    String subject = connection.toString();
    if (failure instanceof Breakage breakage) {
      fabric.report(subject, breakage.text);
      connection.broken(breakage.reason, breakage.text);
    } else if (failure instanceof ProtocolViolation) {
      String rule = String.valueOf(failure.getMessage());
      fabric.errors.report(Counter.PEER_PROTOCOL_ERRORS, subject, rule);
      connection.broken(Cause.PROTOCOL_ERROR, "the peer broke the protocol: " + rule);
    } else {
      fabric.errors.reportInternal(subject, failure);
      connection.broken(Cause.LINK_LOST, ErrorLog.INTERNAL);
    }
  }

  /** Afterwards the device does nothing for it. */
  void release() {
    released = true;
    giveBack();
  }

  static Breakage failed(String why) {
    return new Breakage(
        Cause.LINK_LOST,
        "its RDMA queue pair failed (%s): check the peer and the network, then connect again"
            .formatted(why));
  }

  private void join(Wire wire, ReliablePair.Target target, Runnable next) {
    wire.pair.connect(target, new Outcome<>(pair -> next.run(), this::onNotJoined));
  }

  private void onJoined() {
    List<Runnable> messages = Objects.requireNonNull(heldMessages);
    heldMessages = null;
    if (released) {
      giveBack();
    } else {
      connected = true;
      onConnected();
      wake();
    }
    messages.forEach(Runnable::run);
  }

  private void onNotJoined(DeviceException refusal) {
    heldMessages = null;
    if (released) {
      giveBack();
    } else {
      onFailure(new Breakage(Cause.UNREACHABLE, String.valueOf(refusal.getMessage())));
    }
  }

  /** Not from under the thread that connects a queue pair. No peer knows a client's key by then. */
  private void giveBack() {
    if (heldMessages == null) {
      held.release();
      fabric.forget(this);
    }
  }

  private void onCompletion() {
    Wire wire = completion.queuePair == transmit.pair.number() ? transmit : receive;
    if (completion.id != Wire.RECEIVE_ID) {
      onSendEnded(wire, completion.id, completion.status);
      return;
    }
    requireSuccess(completion.status);
    if (completion.opcode != WorkCompletion.WRITE_RECEIVED) {
      throw new ProtocolViolation("it sent a message where only ring entries belong");
    }
    wire.postReceive();
    onEntry(completion.immediate);
  }

  private static void requireSuccess(int status) {
    if (status == WorkCompletion.LOCAL_LENGTH || status == WorkCompletion.LOCAL_PROTECTION) {
      throw new Breakage(
          Cause.LINK_LOST,
          "its RDMA queue pair failed (%s): see the kernel's log, and connect again"
              .formatted(WorkCompletion.describe(status)));
    } else if (status != WorkCompletion.SUCCESS) {
      throw failed(WorkCompletion.describe(status));
    }
  }

  /** All the tries together take at most fabric_timeout_ms. */
  private ReliablePair.Target target(Path path, int number, int mtu, int readsOut) {
    long units = fabric.timeoutNanos / (RETRIES + 1) / TIMEOUT_UNIT_NANOS;
    int timeout = Math.max(1, Math.min(31, Long.SIZE - 1 - Long.numberOfLeadingZeros(units)));
    return new ReliablePair.Target(
        path,
        number,
        mtu,
        fabric.sizes.readsIn(),
        readsOut,
        timeout,
        RETRIES,
        FOR_EVER,
        NOT_READY_TIMER);
  }
}
