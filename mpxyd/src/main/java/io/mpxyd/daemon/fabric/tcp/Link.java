package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Connection;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.LinkState;
import io.mpxyd.daemon.stats.Words;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.stat.Row;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** An authenticated stream to one daemon, with its lanes and its heartbeat. */
final class Link implements Route, Stream.Events {
  private static final int HEARTBEATS_PER_TIMEOUT = 4;

  /** Twice what the most connections that a daemon can ask for would queue at once. */
  private static final int MAX_QUEUED_MESSAGES = 1 << 17;

  final long incarnation;
  boolean listed;

  private final TcpFabric fabric;
  private final Stream stream;
  private final InetSocketAddress peer;
  private final LinkReader reader;
  private final LinkWriter writer;
  private final Timers timers;
  private final Timers.Timer heartbeat;
  private final Int2ObjectHashMap<TcpLane> lanes = new Int2ObjectHashMap<>();

  /** Those who wait for a PONG, each with the time at which it asked. */
  private final Map<Echo, Long> echoes = new LinkedHashMap<>();

  private @Nullable TcpLane recent;
  private boolean urgent;
  private boolean streamFull;
  private boolean closed;
  private long fullSince;
  private long lastHeard;
  private long roundTripNanos;

  Link(TcpFabric fabric, Stream stream, long incarnation, InetSocketAddress peer) {
    this.fabric = fabric;
    this.stream = stream;
    this.incarnation = incarnation;
    this.peer = peer;
    reader = new LinkReader(this, stream, fabric.buffers);
    writer = new LinkWriter(stream, fabric.buffers);
    timers = fabric.timers;
    heartbeat = timers.create(this::onHeartbeat);
    lastHeard = timers.now();
    stream.setEvents(this);
    beat();
  }

  @Override
  public Optional<InetSocketAddress> peer() {
    return Optional.of(peer);
  }

  @Override
  public String fabric() {
    return TcpFabric.NAME;
  }

  @Override
  public void ping(Echo echo) {
    echoes.put(echo, timers.now());
    ping();
  }

  @Override
  public void cancel(Echo echo) {
    echoes.remove(echo);
  }

  @Override
  public void send(CmMessage message) {
    if (writer.queuedMessages() < MAX_QUEUED_MESSAGES) {
      writer.add(message);
      schedule(true);
    } else {
      timers.soon(() -> brokeRule("it keeps asking, and does not read the answers"));
    }
  }

  @Override
  public Lane open(int ourNumber, int theirNumber, Connection connection) {
    TcpLane lane = new TcpLane(this, ourNumber, theirNumber, connection);
    lanes.put(ourNumber, lane);
    return lane;
  }

  @Override
  public void onReadable() {
    try {
      int bytes = reader.read();
      if (bytes > 0) {
        lastHeard = timers.now();
      } else if (bytes < 0) {
        lose("it closed the link");
      }
    } catch (IOException failure) {
      lose(String.valueOf(failure.getMessage()));
    } catch (ProtocolViolation violation) {
      brokeRule(String.valueOf(violation.getMessage()));
    } catch (RuntimeException fault) {
      onFault(fault);
    }
  }

  @Override
  public void onWritable() {
    streamFull = false;
    schedule(true);
  }

  @Override
  public String toString() {
    return "the daemon at " + IpAddresses.format(peer);
  }

  long fullSince() {
    return streamFull ? fullSince : -1;
  }

  /** The credits are its endpoints', by peer. */
  Row.Link describe(ToLongFunction<String> credits) {
    boolean silent = timers.now() - lastHeard > fabric.timeoutNanos() / 2;
    LinkState state = silent ? LinkState.SILENT : streamFull ? LinkState.FULL : LinkState.UP;
    String address = IpAddresses.format(peer);
    return new Row.Link(
        address,
        fabric(),
        Words.of(state),
        roundTripNanos,
        lanes.size(),
        credits.applyAsLong(address));
  }

  boolean isUrgent() {
    return urgent;
  }

  /** Writes one batch. Returns whether there is more that could be written at once. */
  boolean flush() {
    if (closed) {
      return false;
    }
    try {
      streamFull = !writer.write();
      if (streamFull) {
        fullSince = timers.now();
      }
    } catch (IOException failure) {
      // What it said last, such as that it is stopping, may still be there to read.
      onReadable();
      lose(String.valueOf(failure.getMessage()));
    } catch (RuntimeException fault) {
      onFault(fault);
    }
    urgent = !closed && !streamFull && writer.hasWork();
    return urgent;
  }

  void wake(TcpLane lane, boolean atOnce) {
    writer.add(lane);
    schedule(atOnce);
  }

  void remove(TcpLane lane) {
    lanes.remove(lane.ourNumber);
    recent = null;
    writer.detach(lane);
  }

  void detach(Memory memory) {
    writer.detach(memory);
  }

  @Nullable Connection connection(int number) {
    TcpLane lane = recent;
    if (lane == null || lane.ourNumber != number) {
      lane = lanes.get(number);
      recent = lane;
    }
    return lane == null ? null : lane.connection;
  }

  void onCm(Optional<CmMessage> message) {
    if (message.isPresent()) {
      fabric.events.onMessage(this, message.get());
    } else {
      fabric.counters.increment(Counter.MCM_CM_ERR_UNEXPECTED_MSG);
    }
  }

  void ping() {
    writer.ping(timers.now());
    schedule(true);
  }

  void onPing(long token) {
    writer.pong(token);
    schedule(true);
  }

  void onPong(long token) {
    roundTripNanos = Math.max(0, timers.now() - token);
    // Only the latest PING is answered, and it stands for the earlier ones.
    for (Echo echo : List.copyOf(echoes.keySet())) {
      if (echoes.getOrDefault(echo, Long.MAX_VALUE) <= token) {
        echoes.remove(echo);
        echo.onEcho(roundTripNanos);
      }
    }
  }

  void lose(String why) {
    close(
        Cause.LINK_LOST,
        "the link to %s was lost (%s): check that it runs and can be reached, then connect again"
            .formatted(this, why));
  }

  void close(Cause cause, String text) {
    if (!closed) {
      closed = true;
      heartbeat.cancel();
      writer.release();
      stream.close();
      echoes.keySet().forEach(echo -> echo.onNoRoute(cause, text));
      fabric.onClosed(this, !lanes.isEmpty(), cause, text);
    }
  }

  private void schedule(boolean atOnce) {
    if (!streamFull && !closed) {
      urgent |= atOnce;
      fabric.schedule(this);
    }
  }

  private void onHeartbeat() {
    // If it is we who were paused, the peer's answers are waiting.
    onReadable();
    if (timers.now() - lastHeard >= fabric.timeoutNanos()) {
      lose("it was silent for fabric_timeout_ms, " + fabric.settings().timeoutMs() + " ms");
    } else if (!closed) {
      beat();
    }
  }

  private void beat() {
    ping();
    long timeout = fabric.timeoutNanos();
    heartbeat.startAt(
        Math.min(timers.now() + timeout / HEARTBEATS_PER_TIMEOUT, lastHeard + timeout));
  }

  private void brokeRule(String rule) {
    if (!closed) {
      fabric.errors.report(Counter.PEER_PROTOCOL_ERRORS, toString(), rule);
      close(Cause.PROTOCOL_ERROR, this + " broke the protocol: " + rule);
    }
  }

  private void onFault(RuntimeException fault) {
    fabric.errors.reportInternal(toString(), fault);
    lose("an internal error, which is in our daemon's log");
  }
}
