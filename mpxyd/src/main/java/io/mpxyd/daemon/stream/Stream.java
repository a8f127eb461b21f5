package io.mpxyd.daemon.stream;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.cm.Traffic;
import io.mpxyd.daemon.fabric.Frames;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.memory.Descriptor;
import io.mpxyd.daemon.proxy.Proxy;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.pair.PairState.Phase;
import io.mpxyd.daemon.proxy.ring.RingOwner;
import io.mpxyd.daemon.stats.Load;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.daemon.stats.Tally;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.Ending;
import io.mpxyd.protocol.mcm.Progress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One end of a stream. Between hosts the daemon ships its bytes. On one host the programs read each
 * other's rings, and the daemon only introduces them, wakes them, and tells of the end.
 */
public final class Stream implements Traffic {
  /** What its client is told. */
  public interface Events {
    /** Takes over the descriptor. False if the client can be given no more. */
    boolean onPeersMemory(Descriptor descriptor, int bytes);

    void onRingWanted(int bytes);
  }

  public final Ring outHeader;
  public final Ring inHeader;

  private final PairState state;
  private final Events events;
  private final Loan loan;
  private final Outbound out;
  private final Inbound in;
  private final StreamFrames frames;
  private boolean local;
  private @Nullable Stream neighbour;
  private Runnable onEnd = () -> {};

  /** On one host: how far the peer had read when we last looked, and since when. */
  private long readByPeer;

  private long readAt;

  public Stream(Proxy proxy, RingOwner owner, Loan loan, Events events) {
    this.events = events;
    this.loan = loan;
    state = proxy.newState(owner, this::review);
    outHeader = ByteRing.header(loan.memory(), ByteRing.OUT_HEADER_AT);
    inHeader = ByteRing.header(loan.memory(), ByteRing.IN_HEADER_AT);
    out = new Outbound(proxy.rings(), state, loan.memory());
    in = new Inbound(proxy.rings(), state, loan.memory(), events::onRingWanted);
    frames = new StreamFrames(state, out, in);
  }

  /** The doorbell, for the ring that its program writes. */
  public void onWritten() {
    out.watch.onAlarm();
    if (neighbour != null) {
      neighbour.state.owner.wake(neighbour.inHeader);
    }
  }

  public void onRead() {
    in.watch.onAlarm();
    if (neighbour != null) {
      neighbour.state.owner.wake(neighbour.outHeader);
    }
  }

  /** Takes over the loan, unless it returns false. */
  public boolean grow(boolean inbound, Loan larger) {
    if (state.phase != Phase.OPEN
        || (local ? inbound || !frames.established : state.lane == Lane.NONE)) {
      return false;
    }
    if (!local) {
      out.look(); // It may have moved to the last one just now.
    }
    if (!(inbound ? in.growth : out.growth).offer(larger)) {
      return false;
    }
    lend(larger);
    if (local) {
      out.growth.adopt();
    } else {
      in.proceed();
    }
    return true;
  }

  /** Runs the action inside the handler that ends it. */
  public void whenEnded(Runnable action) {
    onEnd = action;
  }

  @Override
  public void supervise(Supervisor connection, String name) {
    state.supervisor = connection;
    state.name = name;
  }

  @Override
  public boolean isFresh() {
    return state.supervisor == null && !state.isOver();
  }

  @Override
  public CmMessage.Rings rings() {
    return CmMessage.Rings.OF_STREAM;
  }

  /** On one host the requester starts last, and before either program hears that they stand. */
  @Override
  public void start(Lane lane, CmMessage.Rings ours, CmMessage.Rings theirs) {
    state.lane = lane;
    local = !lane.leavesHost();
    if (!local) {
      state.valve = state.owner.openValve(lane);
      lend(loan);
    } else if (lane.otherEnd() instanceof Stream acceptor) {
      neighbour = acceptor;
      acceptor.neighbour = this;
      lend(loan);
      acceptor.lend(acceptor.loan);
    }
  }

  @Override
  public void establish(CmMessage.Rings ours, CmMessage.Rings theirs) {
    frames.established = true;
    readAt = state.timers.now();
    if (!local) {
      out.watch.start();
      state.lane.wake();
    }
    state.onProgress();
  }

  @Override
  public void drain() {
    state.phase = Phase.DRAINING;
    if (!local) {
      out.freeze();
      in.discard();
    }
    state.onProgress();
  }

  @Override
  public boolean isDraining() {
    return state.phase == Phase.DRAINING;
  }

  @Override
  public Ending end(Cause cause, @Nullable Ending theirs) {
    state.phase = Phase.ENDED;
    state.closeLane();
    out.watch.stop();
    in.watch.stop();
    if (neighbour != null) {
      neighbour.neighbour = null;
      neighbour = null;
    }
    onEnd.run();
    return Ending.of(cause);
  }

  @Override
  public Optional<String> explain(Cause cause) {
    return switch (cause) {
      case OTHER_KIND ->
          Optional.of(
              "the listener takes no streams: it must accept a ByteStream, a socket or a MessageChannel. If its library is of 0.1.0, upgrade the listening end");
      case CLOSE_TIMED_OUT ->
          Optional.of("the peer gave up closing it, as its last bytes were not read in time");
      default -> Optional.empty();
    };
  }

  @Override
  public Load load() {
    if (local) {
      return localLoad();
    }
    Stall reading = state.phase == Phase.OPEN ? in.stall() : null;
    Stall stall = reading != null || state.lane == Lane.NONE ? reading : out.stall();
    int room = state.isOver() ? 0 : in.room();
    return new Load(out.unsent(), room, 0, state.sentBytes, state.receivedBytes, stall);
  }

  @Override
  public Tally tally() {
    if (local) {
      long sent = Math.max(state.sentBytes, ByteRing.positionOf(outHeader.produced()));
      long received = Math.max(state.receivedBytes, ByteRing.positionOf(inHeader.released()));
      state.tally.sentBytes += sent - state.sentBytes;
      state.tally.receivedBytes += received - state.receivedBytes;
      state.sentBytes = sent;
      state.receivedBytes = received;
    }
    return state.tally;
  }

  /** A close goes on, too, while the peer keeps reading. */
  @Override
  public long nanosSinceLimited() {
    long limited = state.valve == null ? Long.MAX_VALUE : state.valve.nanosSinceWait();
    return Math.min(limited, out.nanosSinceAnswer());
  }

  @Override
  public void close() {
    state.phase = Phase.FREED;
    out.close();
    in.close();
    out.growth.close();
    in.growth.close();
    loan.giveBack();
  }

  @Override
  public Frames frames() {
    return frames;
  }

  @Override
  public boolean usesClosedMemory() {
    return false;
  }

  @Override
  public void broken(Cause cause, String text) {
    state.fail(cause, text);
  }

  @Override
  public Object owner() {
    return state.owner;
  }

  @Override
  public Progress pause() {
    return new Progress(in.pause(), 0, false, false, out.placed());
  }

  @Override
  public void resume(Progress theirs) {
    out.rewindTo(theirs.placed());
  }

  @Override
  public String toString() {
    return state.name;
  }

  private void lend(Loan lent) {
    Descriptor descriptor = lent.takeDescriptor();
    if (neighbour == null) {
      descriptor.close();
    } else if (!neighbour.events.onPeersMemory(descriptor, (int) lent.memory().size())) {
      state.fail(
          Cause.NO_RESOURCES,
          "the peer's program can be given no more memory: check that it is not stopped");
    }
  }

  private void review() {
    if (isDraining()
        && frames.established
        && state.failure == null
        && (local || out.isDelivered())
        && state.supervisor != null) {
      state.supervisor.endConnection(Cause.CLOSED, "it was closed");
    }
  }

  /** By the programs' own word. */
  private Load localLoad() {
    tally();
    long read = neighbour == null ? state.sentBytes : neighbour.inHeader.released();
    if (read != readByPeer) {
      readByPeer = read;
      readAt = state.timers.now();
    }
    int size = out.growth.ring.size;
    int unread = (int) Math.max(0, Math.min(size, state.sentBytes - read));
    Stall stall = unread > size / 2 ? new Stall(Stall.Reason.NO_PEER_RECEIVE, readAt) : null;
    return new Load(unread, 0, 0, state.sentBytes, state.receivedBytes, stall);
  }
}
