package io.mpxyd.test.sim;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.client.ClientSocket;
import io.mpxyd.daemon.engine.Engine;
import io.mpxyd.daemon.memory.Descriptor;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A client of streams, with both ends of its socket. It sleeps until the daemon wakes it. */
abstract class StreamProgram implements ClientSocket, Host.Source {
  private record Message(ByteBuffer bytes, @Nullable Memory memory) {}

  private record Kept(Memory memory) implements Descriptor {
    @Override
    public void close() {}
  }

  final World world;
  final Host host;

  private final Engine engine;
  private final ReadyMap readyMap;
  private final ArrayDeque<Message> toDaemon = new ArrayDeque<>();
  private final ArrayDeque<Message> toClient = new ArrayDeque<>();
  private final ArrayDeque<Consumer<ByteBuffer>> awaited = new ArrayDeque<>();
  private final ArrayDeque<Memory> passed = new ArrayDeque<>();
  private ClientSocket.@Nullable Events events;
  private boolean attached;
  private boolean awake;
  private boolean hungUp;

  StreamProgram(World world, Host host) {
    this.world = world;
    this.host = host;
    engine = host.engine();
    engine.clients().admit(this);
    ByteBuffer request = Mix.message(MixOp.HELLO);
    MixHello.MAX_VER.put(request, Mix.VERSION);
    MixHello.CAPABILITIES.put(request, Mix.CAN_USE_RINGS | Mix.CAN_STREAM);
    call(request);
    call(Mix.message(MixOp.IA_OPEN));
    Memory map = Memory.allocate(ReadyMap.BYTES);
    readyMap = new ReadyMap(map, 0);
    request = Mix.message(MixOp.REGION_MAP);
    MixRegion.SIZE.put(request, map.size());
    call(request, map, response -> {});
  }

  abstract void onEvent(MixOp op, ByteBuffer event, @Nullable Memory memory);

  /** After the messages that have come. */
  abstract void work();

  final boolean isAlive() {
    return !hungUp && host.isServing() && host.engine() == engine;
  }

  final boolean isBusy() {
    return isAlive() && (awake || !attached || !awaited.isEmpty());
  }

  final void call(ByteBuffer request) {
    call(
        request,
        null,
        response -> Violation.unless(MixHdr.STATUS.get(response) == 0, this, "it was refused"));
  }

  final void call(ByteBuffer request, @Nullable Memory memory, Consumer<ByteBuffer> onResponse) {
    toDaemon.add(new Message(Mix.framed(request), memory));
    if (MixOp.of(MixHdr.OP.get(request)).orElseThrow().hasResponse()) {
      awaited.add(onResponse);
    }
    host.poke(this);
  }

  final void ringDoorbell(int bit) {
    readyMap.set(bit);
    host.poke(() -> tell(ClientSocket.Events::onDoorbell));
  }

  final void wake() {
    if (!awake) {
      awake = true;
      world.clock.after(world.dice.upTo(world.plan.thinkNanos), this::step);
    }
  }

  /** The daemon first reads what has been sent. */
  final void hangUp() {
    hungUp = true;
    host.poke(this);
  }

  private void step() {
    awake = false;
    while (isAlive() && !toClient.isEmpty()) {
      Message message = toClient.remove();
      MixOp op = MixOp.of(MixHdr.OP.get(message.bytes)).orElseThrow();
      if (MixHdr.FLAGS.get(message.bytes) == Mix.RESPONSE) {
        awaited.remove().accept(message.bytes);
      } else if (op == MixOp.REGION_READY) {
        ByteBuffer request = Mix.message(MixOp.DOORBELL_OPEN);
        MixDoorbell.REGION_ID.put(request, MixRegion.REGION_ID.get(message.bytes));
        call(request);
        attached = true;
      } else {
        onEvent(op, message.bytes, message.memory);
      }
    }
    if (isAlive()) {
      work();
    }
  }

  // The daemon's end.

  private void tell(Consumer<ClientSocket.Events> news) {
    if (events != null && host.engine() == engine) {
      news.accept(events);
    }
  }

  @Override
  public void dispatch() {
    if (!toDaemon.isEmpty() || hungUp) {
      tell(
          session -> {
            session.onReadable();
            host.poke(this);
          });
    }
  }

  @Override
  public int read(ByteBuffer target) {
    Message next = toDaemon.poll();
    if (next == null) {
      return hungUp ? -1 : 0;
    }
    if (next.memory != null) {
      passed.add(next.memory);
    }
    target.put(next.bytes);
    return next.bytes.capacity();
  }

  @Override
  public int write(ByteBuffer source, boolean withDoorbell) {
    return write(source, Descriptor.NONE);
  }

  @Override
  public int write(ByteBuffer source, Descriptor descriptor) {
    int count = source.remaining();
    toClient.add(
        new Message(
            Mix.unframe(source).orElseThrow(),
            descriptor instanceof Kept kept ? kept.memory : null));
    wake();
    return count;
  }

  @Override
  public void map(long size, ClientSocket.Mapping outcome) {
    Memory memory = passed.remove();
    host.poke(
        () -> {
          outcome.onKept(new Kept(memory));
          outcome.onMapped(memory);
        });
  }

  @Override
  public int descriptors() {
    return passed.size();
  }

  @Override
  public UnixSockets.Credentials credentials() {
    return new UnixSockets.Credentials(1000, 1000, 1000);
  }

  @Override
  public void setEvents(ClientSocket.Events session) {
    events = session;
  }

  @Override
  public void watch(boolean readable, boolean writable) {}

  @Override
  public Memory allocate(int size) {
    throw new UnsupportedOperationException("simulated programs use rings");
  }

  @Override
  public void unmap(Memory memory) {}

  @Override
  public void openDoorbell() {}

  @Override
  public void wake(long address) {
    wake();
  }

  @Override
  public void close() {
    events = null;
  }
}
