package io.mpxyd.test.sim;

import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixConnectAny;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.test.sim.core.Violation;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One attempt at a connection, seen from above: both its sides, and what may rightly end it. */
final class Conversation {
  private static final int UNUSED_PORT = 9;

  final int number;
  final Program from;
  final Program to;
  final Colour colour;
  final Side requester;
  @Nullable Side acceptor;

  /** Whether the listener will reject it, or has. */
  boolean rejected;

  /** Whether one of its deadlines may pass. */
  boolean mayTimeOut;

  /** Whether the listener's daemon is being drained. */
  boolean meetsDrain;

  private final World world;
  private final byte[] greeting;
  private final byte[] answer;
  private final boolean wrongPort;
  private boolean offered;
  private boolean withdrawn;

  Conversation(Program from, Program to) {
    this.world = from.world;
    this.from = from;
    this.to = to;
    number = world.conversations.size();
    world.conversations.add(this);
    greeting = world.dice.bytes(world.dice.of(Integer.BYTES, 20, Limits.MAX_PRIVATE_DATA_BYTES));
    ByteBuffer.wrap(greeting).putInt(number);
    answer = world.dice.bytes(world.dice.of(0, 20, Limits.MAX_PRIVATE_DATA_BYTES));
    wrongPort = world.chaos.strikes(Fault.WRONG_PORT, this);
    boolean hasty = world.chaos.strikes(Fault.CONNECTED_IN_HASTE, this);
    mayTimeOut = hasty || world.plan.hasFewRetries();
    int timeoutMs = hasty ? world.dice.of(0, 1, 30) : Plan.AMPLE_MS;
    colour =
        world.plan.stages
            ? world.dice.of(List.of(Colour.FIRST_ZONE, Colour.SECOND_ZONE))
            : Colour.ANY;
    requester = new Side(from, this, side -> connect(timeoutMs));
  }

  @Nullable Side peerOf(Side side) {
    return side == requester ? acceptor : requester;
  }

  List<Side> sides() {
    return acceptor == null ? List.of(requester) : List.of(requester, acceptor);
  }

  boolean isOver() {
    return requester.isOver() && (acceptor == null || acceptor.isOver());
  }

  boolean isAtRest() {
    return acceptor != null && requester.isAtRest() && acceptor.isAtRest();
  }

  boolean isStarved() {
    return any(side -> side.receives.withheld && !side.isOver());
  }

  void onRequest(Program listener, int requestId, byte[] privateData) {
    Violation.unless(!offered, this, "it was offered twice");
    Violation.unless(
        listener == to && !wrongPort && Arrays.equals(privateData, greeting),
        this,
        "it was offered to the wrong listener, or with the wrong data");
    offered = true;
    if (world.chaos.strikes(Fault.LISTENER_CLOSED, to)) {
      to.listenAnew();
    }
    rejected |= world.chaos.strikes(Fault.REJECTED, this);
    if (rejected) {
      answer(MixOp.CM_REJECT, requestId, 0);
    } else {
      acceptor = new Side(to, this, side -> answer(MixOp.CM_ACCEPT, requestId, side.queuePair));
    }
  }

  void onWithdrawn() {
    Violation.unless(!withdrawn, this, "it was withdrawn twice");
    Violation.unless(requester.hasAskedToEnd() || mayBreak(), this, "nothing withdrew it");
    withdrawn = true;
  }

  /** The private data of its acceptance or rejection has reached the requester. */
  void onAnswer(byte[] privateData) {
    Violation.unless(offered && Arrays.equals(privateData, answer), this, "its answer is wrong");
  }

  /** Whether anything has happened that could give that side that cause. */
  boolean explains(Cause cause, Side told) {
    boolean troubled = from.host != to.host && world.network.isTroubled(from.host, to.host);
    return switch (cause) {
      case CLOSED -> any(side -> side.closed);
      case ABORTED -> any(side -> side.aborted);
      case CLOSE_TIMED_OUT -> any(side -> side.closedInHaste);
      case CLIENT_GONE -> from.killed || to.killed;
      case DAEMON_STOPPED -> from.lostDaemon || to.lostDaemon;
      case EVICTED -> from.evicted || to.evicted;
      case DRAINING -> meetsDrain;
      case LINK_LOST -> troubled;
      case UNREACHABLE -> from.host != to.host && world.network.isDisturbed(from.host, to.host);
      case TIMED_OUT -> mayTimeOut || (troubled && acceptor != null && !acceptor.established);
      case REJECTED -> rejected;
      case NO_LISTENER -> wrongPort || to.closedListener || to.killed || to.lostDaemon;
      case BACKLOG_FULL -> to.hasSmallBacklog;
      case WITHDRAWN -> told == acceptor && (requester.hasAskedToEnd() || mayBreak());
      case ACCESS_DENIED ->
          anyIsDoomed(WcStatus.REMOTE_ACCESS) || any(side -> side.closedGrant) || lostRegion();
      case MISALIGNED -> anyIsDoomed(WcStatus.REMOTE_INVALID_REQUEST);
      case RECEIVE_TOO_SMALL -> any(side -> side.receives.smallest < world.plan.messageBytes);
      case REGION_CLOSED ->
          anyIsDoomed(WcStatus.LOCAL_PROTECTION)
              || lostRegion()
              || any(Side::hasFailedCopy)
              || (world.plan.verbs && troubled && any(side -> side.closedGrant));
      default -> false;
    };
  }

  /** Whether anything has happened to it but an orderly close. */
  boolean mayBreak() {
    return Arrays.stream(Cause.values())
        .anyMatch(cause -> cause != Cause.CLOSED && explains(cause, requester));
  }

  /** When it is over: the two sides' accounts agree with each other, and with memory. */
  void verify() {
    for (Side side : sides()) {
      side.windows.forEach(window -> window.verify(side, colour));
      Side peer = peerOf(side);
      int received = peer == null ? 0 : peer.received;
      List<Posted> messages = side.sends.messages;
      for (int i = 0; i < messages.size(); i++) {
        Posted.Fate fate = messages.get(i).fate;
        if (i < received) {
          Violation.unless(fate != Posted.Fate.NOT_DELIVERED, messages.get(i), "it was received");
        } else if (peer == null || peer.sawLastEntry) {
          Violation.unless(fate != Posted.Fate.DONE, messages.get(i), "it was never received");
        }
      }
    }
    if (acceptor != null && acceptor.established) {
      world.coverage.count(from.host == to.host ? Sight.LOCAL_CONNECTION : Sight.TCP_CONNECTION);
      world.coverage.add(Sight.CROSSING_DISCONNECTS, requester.closed && acceptor.closed ? 1 : 0);
      verifyRefusal(acceptor);
    }
  }

  @Override
  public String toString() {
    return "connection %d (%s to %s)".formatted(number, from, to);
  }

  /**
   * If both sides blame a refusal, then the refused request says so too, and is not just flushed.
   * Refusals that cross are exempt: each side's own then ends it first.
   */
  private void verifyRefusal(Side accepted) {
    Set<Cause> refusals =
        EnumSet.of(Cause.ACCESS_DENIED, Cause.MISALIGNED, Cause.RECEIVE_TOO_SMALL);
    if (refusals.contains(requester.cause)
        && refusals.contains(accepted.cause)
        && requester.sawLastEntry
        && accepted.sawLastEntry
        && !(mayRefuse(requester, accepted) && mayRefuse(accepted, requester))) {
      Violation.unless(any(side -> side.sends.sawError), this, "no request reports the refusal");
    }
  }

  private boolean mayRefuse(Side target, Side sender) {
    return sender.sends.anyIsDoomed(WcStatus.REMOTE_ACCESS)
        || sender.sends.anyIsDoomed(WcStatus.REMOTE_INVALID_REQUEST)
        || target.closedGrant
        || target.program.memory.hasClosedRegion()
        || target.receives.smallest < world.plan.messageBytes;
  }

  private boolean any(Predicate<Side> test) {
    return test.test(requester) || (acceptor != null && test.test(acceptor));
  }

  private boolean anyIsDoomed(int status) {
    return any(side -> side.sends.anyIsDoomed(status));
  }

  private boolean lostRegion() {
    return from.memory.hasClosedRegion() || to.memory.hasClosedRegion();
  }

  private void connect(int timeoutMs) {
    boolean byName = from.host != to.host && world.dice.oneIn(6);
    ByteBuffer request = Mix.message(byName ? MixOp.CONNECT_ANY : MixOp.CONNECT);
    MixConnect.QP_ID.put(request, requester.queuePair);
    MixConnect.TIMEOUT_MS.put(request, timeoutMs);
    if (from.host != to.host || world.dice.oneIn(2)) {
      InetSocketAddress daemon = world.dice.oneIn(5) ? to.host.alias : to.host.address;
      InetAddress first = byName ? world.network.deadAddress() : daemon.getAddress();
      MixConnect.DAEMON_IP.put(request, 0, IpAddresses.encode(first));
      if (byName) {
        MixConnectAny.putOthers(request, List.of(daemon.getAddress()));
      }
      MixConnect.DAEMON_PORT.put(request, daemon.getPort());
    }
    MixConnect.PORT.put(request, wrongPort ? UNUSED_PORT : to.port);
    MixConnect.P_SIZE.put(request, greeting.length);
    MixConnect.P_DATA.put(request, 0, greeting);
    from.socket.call(request);
  }

  private void answer(MixOp op, int requestId, int queuePair) {
    ByteBuffer request = Mix.message(op);
    MixCm.CM_ID.put(request, requestId);
    MixCm.QP_ID.put(request, queuePair);
    McmMsg.P_SIZE.put(request, MixCm.MSG_AT, answer.length);
    McmMsg.P_DATA.put(request, MixCm.MSG_AT, answer);
    to.socket.send(request);
  }
}
