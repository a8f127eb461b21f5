package io.mpxyd.test.sim;

import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixNotifier;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPz;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.test.sim.core.Clock;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A client, which speaks MIX and works its rings as the library does. With nothing to do it sleeps
 * until the daemon wakes it, so a lost wake-up is a hang.
 */
final class Program {
  final World world;
  final Host host;
  final int port;
  final int uid;
  final SimSocket socket;
  final ProgramMemory memory;
  final Copier copier;
  final List<Side> sides = new ArrayList<>();
  final List<Completions> queues = new ArrayList<>();
  final boolean hasSmallBacklog;
  int sharedReceivesId;
  boolean killed;
  boolean brokeRule;
  boolean closedListener;
  boolean lostDaemon;
  boolean evicted;
  int closesDelayed;

  /** Whether an endpoint went with shared receives that the program will never hear of. */
  boolean lostReceives;

  private final Consumer<Program> onReady;
  private final long[] zones = new long[2];
  private final Map<Integer, Conversation> offers = new HashMap<>();
  private final Set<Long> sleepingOn = new HashSet<>();
  private final Receives sharedReceives;
  private @Nullable Completions sharedCompletions;
  private @Nullable Notifier notifier;
  private boolean ready;
  private boolean awake;
  private boolean leaving;
  private boolean finished;

  Program(World world, Host host, Consumer<Program> onReady) {
    this.world = world;
    this.host = host;
    this.onReady = onReady;
    port = 65535 - world.programs.size();
    uid = world.plan.users.applyAsInt(world.programs.size());
    world.programs.add(this);
    hasSmallBacklog = world.chaos.strikes(Fault.SMALL_BACKLOG, this);
    socket = new SimSocket(world, host, this, world.dice.of(600, 1 << 16, 1 << 16));
    copier = new Copier(this);
    memory = new ProgramMemory(this, socket);
    sharedReceives = new Receives(this, true);
    host.attach(socket);
    attach();
  }

  boolean isReady() {
    return ready && !killed && !lostDaemon && !leaving;
  }

  boolean isFinished() {
    return finished;
  }

  /** Whether it has gone, or sleeps with nothing asked of the daemon. */
  boolean isIdle() {
    return finished || (isReady() && !awake && !copier.isAwake() && !socket.awaitsResponses());
  }

  long zone(boolean other) {
    return zones[other ? 1 : 0];
  }

  Receives sharedReceives() {
    return sharedReceives;
  }

  Completions sharedCompletions() {
    return Objects.requireNonNull(sharedCompletions);
  }

  Side sideWithToken(int token) {
    return find(side -> side.token() == token);
  }

  /** Closes its listener under the requests that it has not answered, and opens it again. */
  void listenAnew() {
    closedListener = true;
    socket.call(Mix.message(MixOp.LISTEN_FREE, port));
    socket.call(listenRequest());
  }

  void wake() {
    if (!awake) {
      awake = true;
      world.clock.after(
          world.chaos.strikes(Fault.CLIENT_PAUSED, this)
              ? world.dice.upTo(15_000) * Clock.MILLISECOND
              : world.dice.upTo(world.plan.thinkNanos),
          this::step);
    }
  }

  void kill() {
    killed = true;
    socket.hangUp();
  }

  /** It does nothing more, and it is for the daemon to hang up. */
  void breakRule() {
    killed = true;
    brokeRule = true;
    host.clientsToDrop++;
    socket.discardUnread();
  }

  /** Makes true what its rings say of its memory. False if it has died owing copies. */
  boolean catchUp() {
    copier.catchUp();
    return !copier.owesCopies();
  }

  void onFutexWake(long address) {
    copier.onFutexWake(address);
    if (!awake && sleepingOn.contains(address)) {
      world.coverage.count(Sight.CLIENT_WOKEN);
      wake();
    }
  }

  /** A link is part-way through a frame in that region: the worst moment to take it away. */
  void onMidTransfer(SimRegion used) {
    if (isReady() && world.chaos.strikes(Fault.TRANSFER_UNDERCUT, this)) {
      SimRegion region = used instanceof Staging ? memory.anyOpenRegion() : used;
      if (world.dice.oneIn(3)) {
        memory.close(region);
      } else if (!sides.isEmpty()) {
        world.dice.of(sides).undercut(region);
      }
    }
  }

  void onEndAnnounced(int queuePair) {
    sides.stream().filter(side -> side.queuePair == queuePair).forEach(Side::onEndAnnounced);
  }

  void onEvent(MixOp op, ByteBuffer event) {
    switch (op) {
      case REGION_READY -> memory.onRegionReady(event);
      case CM_REQ -> onRequest(event);
      case CM_REJECT -> {
        Conversation offer = offers.get(MixCm.CM_ID.get(event));
        if (offer != null) {
          offer.onWithdrawn();
        }
      }
      case CM_REP, CM_RTU -> {
        Side side = find(open -> open.queuePair == MixCm.QP_ID.get(event));
        side.onEstablished();
        if (side == side.conversation.requester) {
          side.conversation.onAnswer(messageIn(event).privateData());
        }
      }
      case ENDED -> {
        Side side = find(open -> open.queuePair == MixEnded.QP_ID.get(event));
        side.onEnded(Cause.of(MixEnded.CAUSE.get(event)), MixEnded.TEXT.get(event, 0));
        if (side.cause == Cause.REJECTED) {
          side.conversation.onAnswer(
              Arrays.copyOf(MixEnded.P_DATA.get(event, 0), MixEnded.P_SIZE.get(event)));
        }
      }
      case CLOSE_DELAYED -> closesDelayed++;
      default -> throw new Violation(this, "it got the event " + op);
    }
  }

  /**
   * With no endpoints left: frees all the rest, which the daemon refuses if it thinks it in use.
   */
  void leave() {
    leaving = true;
    if (!lostReceives) {
      sharedReceives.requireReported(sharedReceives.ring.ring().released(), this);
    }
    if (world.dice.oneIn(2)) {
      socket.call(Mix.message(MixOp.LISTEN_FREE, port));
      socket.call(Mix.message(MixOp.SRQ_FREE, sharedReceivesId));
      sharedCompletions().free();
      for (long zone : zones) {
        ByteBuffer request = Mix.message(MixOp.PZ_FREE);
        MixPz.IB_PD.put(request, zone);
        socket.call(request);
      }
    }
    wake();
  }

  /**
   * The daemon has done with it. What the daemon left in its rings is checked even if it is dead.
   */
  void finish() {
    if (!finished) {
      Violation.unless(killed || lostDaemon || leaving, this, "the daemon hung up on it");
      finished = true;
      socket.hangUp();
      if (catchUp()) {
        queues.forEach(queue -> queue.drain(Integer.MAX_VALUE));
      }
      List.copyOf(sides).forEach(Side::release);
      List.copyOf(queues).forEach(Completions::release);
      sharedReceives.release();
      memory.release();
      copier.close();
    }
  }

  @Override
  public String toString() {
    return "program " + (65535 - port) + " on " + host;
  }

  private void attach() {
    socket.silent = world.plan.watched.getAsBoolean();
    ByteBuffer hello = Mix.message(MixOp.HELLO);
    MixHello.MIN_VER.put(hello, Mix.VERSION);
    MixHello.MAX_VER.put(hello, Mix.VERSION);
    MixHello.CAPABILITIES.put(
        hello,
        Mix.CAN_USE_RINGS
            | Mix.CAN_CONNECT_ANY
            | Mix.CAN_REGISTER
            | Mix.CAN_FAIL_COPIES
            | Mix.CAN_NOTIFY
            | (socket.silent ? Mix.CAN_WATCH : 0));
    socket.call(hello);
    socket.call(Mix.message(MixOp.IA_OPEN));
    socket.call(Mix.message(MixOp.PZ_CREATE), made -> zones[0] = MixPz.IB_PD.getLong(made));
    socket.call(Mix.message(MixOp.PZ_CREATE), made -> zones[1] = MixPz.IB_PD.getLong(made));
    if (world.plan.notifiers && world.dice.oneIn(2)) {
      socket.call(
          Mix.message(MixOp.NOTIFIER_KEY),
          response ->
              notifier = lostDaemon ? null : new Notifier(this, MixNotifier.KEY.getLong(response)));
    }
    memory.map(
        () -> {
          memory.openDoorbell();
          memory.register(this::listen);
        });
  }

  private void listen() {
    sharedCompletions = new Completions(this, () -> {});
    ByteBuffer create = Mix.message(MixOp.SRQ_CREATE);
    sharedReceives.ring.describe(create, MixQueue.RING_AT);
    socket.call(create, made -> sharedReceivesId = MixQueue.ID.get(made));
    socket.call(
        listenRequest(),
        listening -> {
          ready = true;
          onReady.accept(this);
        });
  }

  private ByteBuffer listenRequest() {
    ByteBuffer listen = Mix.message(MixOp.LISTEN);
    MixListen.SID.put(listen, port);
    MixListen.BACKLOG.put(listen, hasSmallBacklog ? 1 : 4096);
    return listen;
  }

  private void onRequest(ByteBuffer event) {
    byte[] privateData = messageIn(event).privateData();
    Conversation offer = world.conversations.get(ByteBuffer.wrap(privateData).getInt());
    offers.put(MixCm.CM_ID.get(event), offer);
    offer.onRequest(this, MixCm.CM_ID.get(event), privateData);
  }

  private void step() {
    if (finished || killed) {
      return;
    }
    if (world.chaos.strikes(Fault.CLIENT_KILLED, this)) {
      kill();
      return;
    }
    socket.receive();
    if (notifier != null) {
      notifier.receive();
    }
    boolean more = false;
    for (Completions queue : queues) {
      queue.drain(world.dice.of(1, 3, 100, 100));
      more |= !queue.isDrained();
    }
    for (Side side : sides) {
      more |= side.step();
    }
    if (isReady()) {
      memory.perhapsRegisterLate();
      more |= sharedReceives.topUp();
      if (memory.canSpareRegion() && world.chaos.strikes(Fault.REGION_CLOSED, this)) {
        memory.close(memory.anyOpenRegion());
      }
    }
    awake = false;
    if (leaving && !socket.awaitsResponses()) {
      socket.hangUp();
    } else if (more) {
      wake();
    } else {
      sleep();
    }
  }

  private void sleep() {
    sleepingOn.clear();
    queues.forEach(queue -> sleepOn(queue.ring));
    for (Side side : sides) {
      if (side.sends.needsRing()) {
        sleepOn(side.sends.ring);
      }
    }
  }

  private void sleepOn(ClientRing ring) {
    if (notifier != null && notifier.isOpen()) {
      notifier.arm(ring);
    } else {
      sleepingOn.add(ring.announceSleep());
    }
  }

  private Side find(Predicate<Side> test) {
    for (Side side : sides) {
      if (test.test(side)) {
        return side;
      }
    }
    throw new Violation(this, "it was told of an endpoint that it has freed, or never had");
  }

  private static CmMessage messageIn(ByteBuffer event) {
    return CmMessage.decode(event, MixCm.MSG_AT).orElseThrow();
  }
}
