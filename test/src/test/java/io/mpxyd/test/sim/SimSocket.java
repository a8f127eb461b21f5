package io.mpxyd.test.sim;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.client.ClientSocket;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.mix.MixText;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A client's Unix socket and doorbell, with both its ends. */
class SimSocket implements ClientSocket, Host.Source {
  private record Descriptor(long afterBytes, SimRegion region) {}

  /** Its program has watched rings. */
  boolean silent;

  private final World world;
  private final Host host;
  private final Program program;
  private final int capacity;
  private final ByteQueue toDaemon = new ByteQueue();
  private final ByteQueue toClient = new ByteQueue();
  private final ArrayDeque<Descriptor> descriptors = new ArrayDeque<>();
  private final ArrayDeque<Consumer<ByteBuffer>> awaited = new ArrayDeque<>();

  /** For each unread message: how many orders had been published when it was sent. */
  private final ArrayDeque<Long> ordersBefore = new ArrayDeque<>();

  private ClientSocket.@Nullable Events events;
  private long bytesRead;
  private boolean wantsRead = true;
  private boolean wantsWrite;
  private boolean rung;
  private boolean hungUp;
  private String lastWords = "";

  SimSocket(World world, Host host, Program program, int capacity) {
    this.world = world;
    this.host = host;
    this.program = program;
    this.capacity = capacity;
  }

  // The client's end.

  void send(ByteBuffer message) {
    if (!hungUp) {
      ByteBuffer framed = Mix.framed(message);
      toDaemon.add(framed, 0, framed.capacity());
      host.poke(this);
    }
  }

  /** The request must succeed. */
  void call(ByteBuffer request, Consumer<ByteBuffer> onResponse) {
    awaited.add(onResponse);
    send(request);
  }

  void call(ByteBuffer request) {
    call(request, response -> {});
  }

  /** It goes with the next message. */
  void pass(SimRegion region) {
    descriptors.add(new Descriptor(bytesRead + toDaemon.size(), region));
    host.regions.put(region.memory, region);
  }

  boolean awaitsResponses() {
    return !awaited.isEmpty();
  }

  void ringDoorbell() {
    if (silent) {
      world.coverage.count(Sight.WATCHED_MOVE);
      return;
    }
    world.coverage.count(Sight.DOORBELL);
    rung = true;
    host.poke(this);
  }

  void discardUnread() {
    toClient.skip(toClient.size());
    host.poke(this);
  }

  void hangUp() {
    hungUp = true;
    host.poke(this);
  }

  /** Handles all that the daemon has said. */
  void receive() {
    while (toClient.size() > 0) {
      ByteBuffer unread = toClient.buffer().slice(toClient.start(), toClient.size());
      Optional<ByteBuffer> message = Mix.unframe(unread);
      if (message.isEmpty()) {
        break;
      }
      toClient.skip(unread.position());
      handle(message.get());
    }
    if (isWritable()) {
      host.poke(this);
    }
  }

  private void handle(ByteBuffer message) {
    MixOp op = MixOp.of(MixHdr.OP.get(message)).orElseThrow();
    long orders = ordersBefore.remove();
    if (op == MixOp.MR_FREE || op == MixOp.GRANT_CLOSE || op == MixOp.ENDED) {
      program.copier.catchUpTo(orders);
    }
    if (op == MixOp.ERROR_TEXT) {
      lastWords = MixText.TEXT.get(message, 0);
      Violation.unless(program.lostDaemon, program, "the daemon says: " + lastWords);
    } else if (MixHdr.STATUS.get(message) != MixStatus.SUCCESS) {
      throw new Violation(program, op + " failed: " + lastWords);
    } else if (MixHdr.FLAGS.get(message) == Mix.RESPONSE) {
      awaited.remove().accept(message);
    } else {
      onEvent(op, message);
    }
  }

  void onEvent(MixOp op, ByteBuffer event) {
    program.onEvent(op, event);
  }

  void onClosed() {
    program.finish();
  }

  // The daemon's end.

  void onDaemonLeaving() {
    program.lostDaemon = true;
  }

  void onDaemonKilled() {
    onDaemonLeaving();
    close();
  }

  @Override
  public void dispatch() {
    if (events != null && rung) {
      rung = false;
      events.onDoorbell();
    }
    if (events != null && (isWritable() || hungUp)) {
      events.onWritable();
    }
    if (events != null && isReadable()) {
      events.onReadable();
    }
    if (events != null && isReadable()) {
      host.poke(this);
    }
  }

  @Override
  public UnixSockets.Credentials credentials() {
    return new UnixSockets.Credentials(program.port, program.uid, 1000);
  }

  @Override
  public void setEvents(ClientSocket.@Nullable Events session) {
    events = session;
  }

  @Override
  public void watch(boolean readable, boolean writable) {
    wantsRead = readable;
    wantsWrite = writable;
    world.coverage.add(Sight.CLIENT_SOCKET_FULL, writable ? 1 : 0);
    if (isReadable() || isWritable()) {
      host.poke(this);
    }
  }

  @Override
  public int read(ByteBuffer target) {
    if (toDaemon.size() == 0) {
      return hungUp ? -1 : 0;
    }
    int count = Math.min(toDaemon.size(), target.remaining());
    count = count > 1 && world.dice.oneIn(8) ? world.dice.between(1, count) : count;
    toDaemon.take(target, target.position(), count);
    target.position(target.position() + count);
    bytesRead += count;
    return count;
  }

  @Override
  public int write(ByteBuffer source, boolean withDoorbell) {
    if (hungUp) {
      return -1;
    }
    if (source.position() == 0 && MixHdr.OP.get(source, Mix.LENGTH_BYTES) == MixOp.ENDED.code) {
      program.onEndAnnounced(MixEnded.QP_ID.get(source, Mix.LENGTH_BYTES));
    }
    int count = Math.min(source.remaining(), capacity - toClient.size());
    if (source.position() == 0 && count > 0) {
      ordersBefore.add(program.copier.published());
    }
    toClient.add(source, source.position(), count);
    source.position(source.position() + count);
    if (program.brokeRule) {
      discardUnread();
    }
    program.wake();
    return count;
  }

  @Override
  public int descriptors() {
    return (int) descriptors.stream().filter(sent -> sent.afterBytes() < bytesRead).count();
  }

  @Override
  public void map(long size, ClientSocket.Mapping outcome) {
    SimRegion region = descriptors.remove().region();
    region.mapped = true;
    host.poke(() -> outcome.onMapped(region.memory));
  }

  @Override
  public Memory allocate(int size) {
    throw new UnsupportedOperationException("simulated programs use rings");
  }

  @Override
  public void unmap(Memory memory) {
    SimRegion region = Objects.requireNonNull(host.regions.get(memory));
    Violation.unless(!region.unmappedByDaemon, program, "a region was unmapped twice");
    region.unmappedByDaemon = true;
    if (region == program.memory.arena || region instanceof Staging) {
      program.finish();
    }
    region.unmap();
  }

  @Override
  public void openDoorbell() {}

  @Override
  public void wake(long address) {
    program.onFutexWake(address);
  }

  @Override
  public void close() {
    events = null;
    host.sockets.remove(this);
    onClosed();
  }

  private boolean isReadable() {
    return (wantsRead && toDaemon.size() > 0) || hungUp;
  }

  private boolean isWritable() {
    return wantsWrite && toClient.size() < capacity;
  }
}
