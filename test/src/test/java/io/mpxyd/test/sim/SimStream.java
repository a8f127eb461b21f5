package io.mpxyd.test.sim;

import io.mpxyd.daemon.fabric.tcp.Stream;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.test.sim.core.Violation;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One end of a TCP connection. It owns what it has written, and what has arrived for it. */
final class SimStream implements Stream, Host.Source {
  private final World world;
  private final Host host;
  private final int rail;
  private final FrameTap tap;
  private final ByteQueue written = new ByteQueue();
  private final ByteQueue arrived = new ByteQueue();
  private SimStream other = this;
  private Stream.@Nullable Events events;
  private int unsentLimit = Integer.MAX_VALUE;
  private boolean travelling;
  private boolean awaitingRoom;
  private boolean silenced;
  private boolean ended;
  private boolean reset;
  private boolean closed;

  /** Whether what the last write left over lay partly in a client's memory. */
  private boolean borrowing;

  private SimStream(World world, Host host, int rail) {
    this.rail = rail;
    this.world = world;
    this.host = host;
    tap = new FrameTap(world, host, this::travel);
  }

  /** Returns the dialler's end. */
  static SimStream pair(World world, Host from, Host to, int rail) {
    SimStream dialler = new SimStream(world, from, rail);
    dialler.other = new SimStream(world, to, rail);
    dialler.other.other = dialler;
    dialler.tap.oppose(dialler.other.tap);
    from.streams.add(dialler);
    return dialler;
  }

  static SimStream toNowhere(World world, Host from) {
    SimStream dialler = pair(world, from, from, 0);
    dialler.silenced = true;
    dialler.other.silenced = true;
    return dialler;
  }

  boolean leadsTo(Host peer, int number) {
    return other.host == peer && rail == number;
  }

  SimStream other() {
    return other;
  }

  @Override
  public void setEvents(Stream.@Nullable Events owner) {
    events = owner;
    host.poke(this);
  }

  @Override
  public int read(Spans target) throws IOException {
    Violation.unless(!closed, this, "it was read after its close");
    if (arrived.size() == 0) {
      if (reset) {
        throw new IOException("Connection reset by peer");
      }
      return ended ? -1 : 0;
    }
    int count = someOf(Math.min(arrived.size(), target.bytes()));
    world.coverage.add(Sight.ZERO_COPY_READ, host.isClients(target.memory(0)) ? 1 : 0);
    for (int i = 0, left = count; i < target.count(); i++) {
      int length = Math.min(left, target.length(i));
      arrived.take(host.touch(target.memory(i)), (int) target.offset(i), length);
      if (length < target.length(i)) {
        host.onShortOf(target.memory(i));
      }
      left -= length;
    }
    other.offerRoom();
    return count;
  }

  @Override
  public int write(Spans source) throws IOException {
    Violation.unless(!closed, this, "it was written after its close");
    if (reset || ended) {
      throw new IOException("Broken pipe");
    }
    boolean copiedAside = borrowing && source.count() == 1 && !host.isClients(source.memory(0));
    world.coverage.add(Sight.COPY_ASIDE, copiedAside ? 1 : 0);
    borrowing = false;
    int count = someOf(Math.min(room(), source.bytes()));
    for (int i = 0, left = count; i < source.count(); i++) {
      int length = Math.min(left, source.length(i));
      written.add(host.touch(source.memory(i)), (int) source.offset(i), length);
      if (length < source.length(i) && host.isClients(source.memory(i))) {
        borrowing = true;
        host.onShortOf(source.memory(i));
      }
      left -= length;
    }
    world.absorb(written.buffer().array(), written.start() + written.size() - count, count);
    world.coverage.add(Sight.UNSENT_LIMITED, written.size() >= unsentLimit ? 1 : 0);
    awaitingRoom |= count < source.bytes();
    travel();
    return count;
  }

  @Override
  public long bytesPerSecond() {
    return world.plan.steadyLinks
        ? Integer.MAX_VALUE
        : world.dice.of(1, 1 << 26, Integer.MAX_VALUE);
  }

  @Override
  public boolean hasRunDry() {
    return written.size() == 0;
  }

  /** Scaled down, as all sizes are here. */
  @Override
  public void limitUnsent(int bytes) {
    unsentLimit = Math.max(LinkFrames.MAX_HEADER_BYTES, bytes / 100);
    offerRoom();
  }

  @Override
  public void close() {
    if (!closed) {
      world.note(this, "is", "closed");
      closed = true;
      events = null;
      host.streams.remove(this);
      arrived.skip(arrived.size());
      other.offerRoom();
      travel();
    }
  }

  @Override
  public void dispatch() {
    if (events != null && awaitingRoom && (room() > 0 || reset)) {
      awaitingRoom = false;
      events.onWritable();
    }
    if (isReadable()) {
      Objects.requireNonNull(events).onReadable();
    }
    if (isReadable()) {
      host.poke(this);
    }
  }

  @Override
  public String toString() {
    return "stream from " + host + " to " + other.host;
  }

  /** Nothing more crosses, and neither end is told. */
  void silence() {
    silenced = true;
    other.silenced = true;
    world.network.markDisturbed(host, other.host);
  }

  /** Nothing more crosses, and the other end is told. */
  void resetOther() {
    silence();
    other.reset = true;
    other.signal();
  }

  /** Each daemon knows the other's rails once a PONG has crossed. */
  private boolean hasSpareRail() {
    return host.rails.size() > 1
        && other.host.rails.size() > 1
        && tap.hasPassedPong()
        && other.tap.hasPassedPong();
  }

  private boolean isReadable() {
    return events != null && (arrived.size() > 0 || ended || reset);
  }

  private int room() {
    int most = Math.min(unsentLimit, world.plan.socketBytes - other.arrived.size());
    return Math.max(0, most - written.size());
  }

  private int someOf(int bytes) {
    return bytes > 1 && world.dice.oneIn(8) ? world.dice.between(1, bytes) : bytes;
  }

  private void offerRoom() {
    if (awaitingRoom && room() > 0) {
      signal();
    }
  }

  private void signal() {
    if (events != null) {
      host.poke(this);
    }
  }

  private void travel() {
    if (!travelling && !silenced) {
      travelling = true;
      world.network.underWay++;
      world.clock.after(latency(), this::arrive);
    }
  }

  private long latency() {
    if (world.chaos.strikes(Fault.STREAM_STALLED_TOO_LONG, this)) {
      world.network.markTroubled(host, other.host);
      return world.chaos.longPause();
    }
    return world.chaos.strikes(Fault.STREAM_STALLED, this)
        ? world.chaos.shortPause()
        : world.plan.latencyNanos / world.dice.between(1, 8);
  }

  private void arrive() {
    travelling = false;
    world.network.underWay--;
    if (silenced) {
      return;
    }
    boolean cut = world.chaos.strikes(Fault.STREAM_CUT, this);
    boolean part = cut || world.dice.oneIn(4);
    int limit = part ? world.dice.between(1, written.size() + 1) : Integer.MAX_VALUE;
    boolean more = tap.pass(written, other.arrived, limit);
    if (other.closed) {
      other.arrived.skip(other.arrived.size());
    }
    if (cut) {
      silence();
      other.ended = true;
    } else if (world.chaos.strikes(Fault.STREAM_RESET, this)) {
      resetOther();
      other.resetOther();
    } else if (tap.hasCut() || world.chaos.strikes(Fault.STREAM_SILENCED, this)) {
      silence();
    } else if (hasSpareRail() && world.chaos.strikes(Fault.RAIL_DOWN, this)) {
      world.network.takeRailDown(host, other.host, rail);
    } else if (more) {
      travel();
    } else {
      other.ended = closed && !tap.isBlocked();
    }
    other.signal();
    offerRoom();
  }
}
