package io.mpxyd.daemon.fabric.verbs;

import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.CmDatagram;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.RingAddress;
import org.jspecify.annotations.Nullable;

/**
 * A connection with an upstream peer. It has a protection domain of its own, with only its rings
 * and its staging in it, and stands in for another daemon of ours towards the proxy.
 */
final class UpstreamLane extends VerbsLane {
  /** The proxy's slots are counted apart from those on the wire, and need no memory. */
  static final CmMessage.Rings OUR_PROXY_RINGS = new CmMessage.Rings(511, 511);

  static final CmMessage.Rings THEIR_PROXY_RINGS = new CmMessage.Rings(65_535, 511);

  /** How long transfers may hold up an end. Under the second after which a DREQ is repeated. */
  private static final int LINGER_MS = 500;

  private final UpstreamSender sender;
  private final UpstreamReceiver receiver;
  private final Timers.Timer linger;

  /** Upstream has no link, and says nothing when its program or its host dies. */
  private final Timers.Timer heartbeat;

  private boolean heartbeatDue;
  private @Nullable Runnable afterReceiving;
  private @Nullable Runnable afterAnswering;
  private boolean closed;

  private UpstreamLane(Parts parts, Domain domain, Holdings staging, boolean twoPairs)
      throws DeviceException {
    super(parts, domain, Sizes.RING_SLOTS, Sizes.RING_SLOTS, twoPairs);
    sender = staging.add(new UpstreamSender(this), UpstreamSender::close);
    receiver = staging.add(new UpstreamReceiver(this), UpstreamReceiver::close);
    Timers timers = fabric.timers.guardedBy(this::onFailure);
    linger = timers.create(this::onLingered);
    heartbeat = timers.create(this::onHeartbeat);
  }

  static UpstreamLane create(Parts parts, boolean twoPairs) throws DeviceException {
    Domain domain = parts.held().add(parts.fabric().device.createDomain(), Domain::close);
    // Staging goes after the queue pairs, which may be using it, and before its domain.
    Holdings staging = parts.held().add(new Holdings(), Holdings::release);
    return new UpstreamLane(parts, domain, staging, twoPairs);
  }

  /** With the peer's REQ or REP, which has been checked. */
  void start(Path path, CmDatagram theirs, int mtu) {
    if (theirs.source().receive().hasProxyIn()) {
      receive = transmit;
      sender.useRing(theirs.terms().wrRing());
    }
    connect(path, theirs.source(), mtu, fabric.sizes.readsOut());
  }

  void answerTo(RingAddress ring) {
    receiver.answerTo(ring);
    wake();
  }

  /** Holds the peer's DREQ until what it sent first has been placed, if that is soon. */
  void afterReceiving(Runnable action) {
    catchUp();
    if (closed || isReleased() || receiver.isIdle()) {
      action.run();
    } else if (afterReceiving == null) {
      afterReceiving = action;
      sender.stop();
      linger.startMs(LINGER_MS);
    }
  }

  /** Holds our last CM message until our last WCs have arrived, for which the peer may wait. */
  void afterAnswering(Runnable action) {
    if (closed && !isReleased()) {
      afterAnswering = action;
    } else {
      action.run();
    }
  }

  @Override
  public void close() {
    closed = true;
    sender.stop();
    if (!isReleased() && receiver.hasAnswersUnderWay() && fabric.isUp()) {
      linger.startMs(LINGER_MS);
    } else {
      release();
    }
  }

  @Override
  boolean usesClosedMemory() {
    return !closed && super.usesClosedMemory();
  }

  @Override
  void onConnected() {
    heartbeat.startAt(fabric.timers.now() + fabric.timeoutNanos);
  }

  @Override
  void onEntry(int word) {
    if (closed) {
      return;
    }
    switch (ImmediateWord.type(word)) {
      case ImmediateWord.TYPE_WR -> receiver.onWr(ImmediateWord.slot(word));
      case ImmediateWord.TYPE_WC -> sender.onWc(ImmediateWord.slot(word));
      default -> throw new ProtocolViolation("a ring entry has an unknown type");
    }
    wake();
  }

  @Override
  void onSendEnded(Wire wire, long id, int status) {
    if (wire != transmit || !sender.isDirect() || !sender.onDirectEnded(id, status)) {
      super.onSendEnded(wire, id, status);
    }
    wake();
  }

  @Override
  void advance() {
    if (!closed) {
      receiver.advance();
      if (receiver.isIdle()) {
        endReceiving();
      }
    } else if (!receiver.hasAnswersUnderWay()) {
      release();
    }
  }

  @Override
  boolean post() {
    advance();
    if (heartbeatDue && !closed && receive.hasRoom()) {
      heartbeatDue = false;
      receive.postEmptyWrite();
    }
    return !closed && sender.post();
  }

  @Override
  void onFailure(RuntimeException failure) {
    // A peer that is leaving has failed its queue pairs on purpose.
    if (failure instanceof Breakage && (closed || afterReceiving != null)) {
      release();
    } else {
      super.onFailure(failure);
    }
  }

  @Override
  void release() {
    if (isReleased()) {
      return;
    }
    linger.cancel();
    heartbeat.cancel();
    super.release();
    endReceiving();
    if (afterAnswering != null) {
      afterAnswering.run();
    }
  }

  private void endReceiving() {
    if (afterReceiving != null) {
      fabric.timers.soon(afterReceiving);
      afterReceiving = null;
    }
  }

  private void onHeartbeat() {
    heartbeat.startAt(fabric.timers.now() + fabric.timeoutNanos);
    heartbeatDue = true;
    wake();
  }

  private void onLingered() {
    if (closed) {
      release();
    } else {
      endReceiving();
    }
  }
}
