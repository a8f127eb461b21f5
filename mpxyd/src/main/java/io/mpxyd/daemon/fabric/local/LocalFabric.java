package io.mpxyd.daemon.fabric.local;

import io.mpxyd.daemon.fabric.Connection;
import io.mpxyd.daemon.fabric.Fabric;
import io.mpxyd.daemon.fabric.FairQueue;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.LaterCopy;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.RouteEvents;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.movers.Movers;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The route from this daemon to itself. It holds memory between turns only for the movers. */
public final class LocalFabric implements Fabric, Route {
  /** One lane's share of a turn. */
  private static final int TURN_BYTES = 1 << 20;

  private final Movers movers;
  private final Timers timers;
  private final ErrorLog errors;
  private final RouteEvents events;
  private final Int2ObjectHashMap<LocalLane> lanes = new Int2ObjectHashMap<>();
  private final FairQueue<LocalLane> awake = new FairQueue<>();

  private final Bulks bulks;

  public LocalFabric(Timers timers, ErrorLog errors, RouteEvents events, Movers movers) {
    this.movers = movers;
    bulks = new Bulks(movers);
    this.errors = errors;
    this.timers = timers;
    this.events = events;
  }

  @Override
  public Optional<InetSocketAddress> peer() {
    return Optional.empty();
  }

  @Override
  public String fabric() {
    return "local";
  }

  @Override
  public boolean carriesStreams() {
    return true;
  }

  @Override
  public void ping(Echo echo) {
    echo.onEcho(0);
  }

  @Override
  public void cancel(Echo echo) {
    // Every echo has been told already.
  }

  @Override
  public void send(CmMessage message, @Nullable Lane after) {
    timers.soon(() -> events.onMessage(this, message));
  }

  @Override
  public Lane open(Ends ends, Connection connection) {
    LocalLane lane = new LocalLane(ends, connection);
    lanes.put(ends.ourNumber(), lane);
    return lane;
  }

  @Override
  public boolean hasBacklog() {
    return !awake.isEmpty() || bulks.mayStart();
  }

  @Override
  public boolean prepareToSleep() {
    return !hasBacklog();
  }

  @Override
  public boolean receive() {
    boolean worked = hasBacklog();
    int budget = TURN_BYTES;
    while (budget > 0 && !awake.isEmpty()) {
      LocalLane lane = awake.next(TURN_BYTES);
      int cost = lane.pump();
      lane.share.charge(cost);
      budget -= cost;
    }
    bulks.start();
    return worked;
  }

  @Override
  public void detach(Object owner, Region region, Runnable done) {
    bulks.detach(region, done);
  }

  private final class LocalLane implements Lane, LaterCopy {
    private final int number;
    private final int otherNumber;
    private final Connection connection;
    private final FairQueue.Share<LocalLane> share;
    private final FairQueue.Share<Bulks.Entry> copyShare;
    private boolean queued;
    private boolean closed;

    /** While it waits for a large copy. */
    private @Nullable Bulk bulk;

    LocalLane(Ends ends, Connection connection) {
      number = ends.ourNumber();
      otherNumber = ends.theirNumber();
      this.connection = connection;
      share = awake.join(ends.ourClient());
      copyShare = bulks.waiting.join(ends.ourClient());
    }

    @Override
    public boolean leavesHost() {
      return false;
    }

    @Override
    public @Nullable Connection otherEnd() {
      LocalLane other = lanes.get(otherNumber);
      return other == null ? null : other.connection;
    }

    @Override
    public void wake() {
      if (!queued) {
        queued = true;
        awake.add(share, this);
      }
    }

    @Override
    public void wakeLazily() {
      wake();
    }

    @Override
    public void awaitMovers() {
      forEachBulk(Bulk::finish);
    }

    @Override
    public void close() {
      forEachBulk(Bulk::abandon);
      closed = true;
      lanes.remove(number);
      awake.leave(share);
      bulks.waiting.leave(copyShare);
    }

    @Override
    public boolean takes(Spans target, Spans source, Landing landing, boolean isResult) {
      if (source.bytes() / 2 < movers.leastJobBytes()) {
        return false;
      }
      Bulk next = new Bulk(target, source, landing, isResult);
      bulk = next;
      bulks.add(new Bulks.Entry(next, copyShare, () -> onCopied(next)));
      return true;
    }

    @Override
    public boolean holdsOtherEnd() {
      LocalLane other = lanes.get(otherNumber);
      return other != null && other.bulk != null;
    }

    /** Returns the cost. */
    int pump() {
      queued = false;
      LocalLane other = lanes.get(otherNumber);
      if (closed || other == null || bulk != null || (other.bulk != null && other.bulk.isResult)) {
        return 0;
      }
      try {
        int cost = connection.frames().deliverTo(other.connection.frames(), TURN_BYTES, this);
        if (cost >= TURN_BYTES) {
          wake();
        }
        if (connection.frames().owesResults()) {
          other.wake();
        }
        return cost;
      } catch (RuntimeException fault) {
        onFault(fault, other);
        return TURN_BYTES;
      }
    }

    private void forEachBulk(Consumer<Bulk> action) {
      LocalLane other = lanes.get(otherNumber);
      Stream.of(bulk, other == null ? null : other.bulk).filter(Objects::nonNull).forEach(action);
    }

    private void onCopied(Bulk done) {
      bulk = null;
      LocalLane other = lanes.get(otherNumber);
      if (!closed && other != null) {
        other.wake(); // First, as it may have waited for this result.
        wake();
        try {
          done.land();
        } catch (RuntimeException fault) {
          onFault(fault, other);
        }
      }
      done.abandon();
    }

    private void onFault(RuntimeException fault, LocalLane other) {
      errors.reportInternal(connection.toString(), fault);
      for (LocalLane end : List.of(this, other)) {
        end.closed = true;
        end.connection.broken(Cause.LINK_LOST, ErrorLog.INTERNAL);
      }
    }
  }
}
