package io.mpxyd.test.sim;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.client.ClientSocket;
import io.mpxyd.daemon.engine.Engine;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixAddress;
import io.mpxyd.protocol.mix.MixAsync;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixKeyed;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.mix.MixRing;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A client of numbered pairs, with both ends of its socket. It sleeps until the daemon wakes it.
 */
final class NumberedProgram implements ClientSocket, Host.Source {
  static final int ARENA = 1;
  static final int KEY = MixKeyed.FIRST_KEY + 68;
  static final int KEYED_BYTES = 1 << 20;

  private static final long ADDRESS = 0x7f00_0000_0000L;
  private static final ArrayDeque<Memory> SPARE_STAGING = new ArrayDeque<>();

  final World world;
  final Host host;
  final Memory arena = Memory.allocate(256 << 10);
  final ByteBuffer keyed = ByteBuffer.allocate(KEYED_BYTES).order(ByteOrder.LITTLE_ENDIAN);
  final List<NumberedSide> sides = new ArrayList<>();
  final List<DatagramSide> datagramSides = new ArrayList<>();
  byte @Nullable [] gid;

  private final Engine engine;
  private final Memory staging =
      SPARE_STAGING.isEmpty() ? Memory.allocate(8 << 20) : SPARE_STAGING.remove();
  private final ReadyMap readyMap = new ReadyMap(arena, 0);
  private final ByteQueue toDaemon = new ByteQueue();
  private final ArrayDeque<ByteBuffer> toClient = new ArrayDeque<>();
  private final ArrayDeque<Consumer<ByteBuffer>> awaited = new ArrayDeque<>();
  private final ArrayDeque<Memory> passed = new ArrayDeque<>();
  private ClientSocket.@Nullable Events events;
  private @Nullable ClientRing orders;
  private int arenaUsed = ReadyMap.BYTES;
  private int keyedUsed;
  private int bits;
  private boolean wantsRead = true;
  private boolean awake;
  private boolean hungUp;

  NumberedProgram(World world, Host host) {
    this.world = world;
    this.host = host;
    engine = host.engine();
    engine.clients().admit(this);
    ByteBuffer hello = Mix.message(MixOp.HELLO);
    MixHello.MAX_VER.put(hello, Mix.VERSION);
    MixHello.CAPABILITIES.put(
        hello, Mix.CAN_USE_RINGS | Mix.CAN_REGISTER | Mix.CAN_FAIL_COPIES | Mix.CAN_NUMBER);
    call(hello);
    call(Mix.message(MixOp.IA_OPEN));
    call(Mix.message(MixOp.PZ_CREATE));
    call(Mix.message(MixOp.REGION_MAP), response -> {}, arena);
  }

  boolean isAlive() {
    return !hungUp && host.isServing() && host.engine() == engine;
  }

  boolean isBusy() {
    return isAlive() && (awake || gid == null || !awaited.isEmpty());
  }

  void call(ByteBuffer request) {
    call(
        request,
        response ->
            Violation.unless(MixHdr.STATUS.get(response) == 0, this, "a request was refused"));
  }

  void call(ByteBuffer request, Consumer<ByteBuffer> onResponse) {
    ByteBuffer framed = Mix.framed(request);
    toDaemon.add(framed, 0, framed.capacity());
    awaited.add(onResponse);
    host.poke(this);
  }

  /** The size is a multiple of 32. */
  int takeArena(int bytes) {
    int at = arenaUsed;
    arenaUsed += bytes + bytes % Ring.ALIGNMENT;
    return at;
  }

  int takeKeyed(int bytes) {
    keyedUsed += bytes;
    return keyedUsed - bytes;
  }

  /** Describes it at that offset of the request. */
  ClientRing newRing(int slots, int slotBytes, ByteBuffer request, int at) {
    int offset = takeArena(Ring.sizeOf(slots, slotBytes));
    int bit = bits++;
    MixRing.REGION_ID.put(request, at, ARENA);
    MixRing.SLOTS.put(request, at, slots);
    MixRing.OFFSET.put(request, at, offset);
    MixRing.READY_BIT.put(request, at, bit);
    Ring ring = new Ring(arena, offset, slots, slotBytes);
    ring.announceSleep();
    return new ClientRing(
        ring,
        null,
        bit,
        () -> {
          readyMap.set(bit);
          host.poke(() -> tell(ClientSocket.Events::onDoorbell));
        });
  }

  void wake() {
    if (!awake) {
      awake = true;
      world.clock.after(world.dice.upTo(world.plan.thinkNanos), this::step);
    }
  }

  void hangUp() {
    hungUp = true;
    host.poke(this);
  }

  /** Once its daemon has gone. */
  void recycle() {
    SPARE_STAGING.add(staging);
  }

  /** Carries out the orders that have been published. */
  void copy() {
    if (orders == null) {
      return;
    }
    orders.announceSleep();
    ByteBuffer slots = orders.ring().bytes();
    for (long next = orders.ring().released();
        next < orders.ring().produced();
        orders.release(++next)) {
      int at = orders.ring().slotAt(next);
      int kind = slots.get(at + CopySlot.KIND);
      if (kind == CopySlot.MORE_STAGING) {
        continue;
      }
      int length = slots.getInt(at + CopySlot.LENGTH);
      long offset = slots.getLong(at + CopySlot.REGION_OFFSET);
      ByteBuffer shared = staging.slice(slots.getLong(at + CopySlot.STAGING_OFFSET), length);
      ByteBuffer own =
          slots.getInt(at + CopySlot.REGION) == ARENA
              ? arena.slice(offset, length)
              : keyed.slice((int) (offset - ADDRESS), length);
      if (kind == CopySlot.FETCH) {
        shared.put(own);
      } else if (kind == CopySlot.STORE) {
        own.put(shared);
      } else {
        long old = own.order(ByteOrder.LITTLE_ENDIAN).getLong(0);
        own.putLong(0, old + shared.order(ByteOrder.LITTLE_ENDIAN).getLong(0));
        shared.putLong(0, old);
      }
    }
  }

  @Override
  public String toString() {
    return "a numbered program on " + host;
  }

  private void call(ByteBuffer request, Consumer<ByteBuffer> onResponse, Memory region) {
    MixRegion.SIZE.put(request, region.size());
    passed.add(region);
    call(request, onResponse);
  }

  private void step() {
    awake = false;
    if (!isAlive()) {
      return;
    }
    copy();
    while (!toClient.isEmpty()) {
      ByteBuffer message = toClient.remove();
      if (MixHdr.FLAGS.get(message) == Mix.RESPONSE) {
        awaited.remove().accept(message);
      } else if (MixHdr.OP.get(message) == MixOp.REGION_READY.code) {
        onRegionReady(MixRegion.REGION_ID.get(message));
      } else if (MixHdr.OP.get(message) == MixOp.ENDED.code) {
        world.note(this, "hears", MixEnded.TEXT.get(message, 0));
      } else if (MixHdr.OP.get(message) == MixOp.ASYNC_EVENT.code) {
        sides.forEach(side -> side.onEvent(MixAsync.ID.get(message), MixAsync.TYPE.get(message)));
      }
    }
    sides.forEach(NumberedSide::step);
    datagramSides.forEach(DatagramSide::step);
  }

  private void onRegionReady(int id) {
    if (id == ARENA) {
      call(Mix.message(MixOp.REGION_MAP), response -> {}, staging);
      return;
    }
    ByteBuffer request = Mix.message(MixOp.DOORBELL_OPEN);
    MixDoorbell.REGION_ID.put(request, ARENA);
    call(request);
    request = Mix.message(MixOp.COPY_RING_OPEN);
    orders = newRing(world.dice.of(64, 256), CopySlot.BYTES, request, MixQueue.RING_AT);
    call(request);
    call(Mix.message(MixOp.STAGING_ADD, id));
    request = Mix.message(MixOp.KEY_REGISTER, world.dice.of(0, Mix.REGION_FALLIBLE));
    MixKeyed.ZONE.put(request, 1);
    MixKeyed.ADDRESS.put(request, ADDRESS);
    MixKeyed.LENGTH.put(request, KEYED_BYTES);
    MixKeyed.ACCESS.put(request, 15);
    MixKeyed.KEY.put(request, KEY);
    call(request);
    call(Mix.message(MixOp.QUERY_ADDRESS), response -> gid = MixAddress.GID.get(response, 0));
  }

  // The daemon's end.

  private void tell(Consumer<ClientSocket.Events> news) {
    if (events != null && host.engine() == engine) {
      news.accept(events);
    }
  }

  @Override
  public void dispatch() {
    if ((wantsRead && toDaemon.size() > 0) || hungUp) {
      tell(
          session -> {
            session.onReadable();
            host.poke(this);
          });
    }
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
  public void watch(boolean readable, boolean writable) {
    wantsRead = readable;
    host.poke(this);
  }

  @Override
  public int read(ByteBuffer target) {
    int count = Math.min(toDaemon.size(), target.remaining());
    toDaemon.take(target, target.position(), count);
    target.position(target.position() + count);
    return hungUp ? -1 : count;
  }

  @Override
  public int write(ByteBuffer source, boolean withDoorbell) {
    int count = source.remaining();
    toClient.add(Mix.unframe(source).orElseThrow());
    wake();
    return count;
  }

  /** A region is passed only with the last of the requests that have been sent. */
  @Override
  public int descriptors() {
    return toDaemon.size() == 0 ? passed.size() : 0;
  }

  @Override
  public void map(long size, ClientSocket.Mapping outcome) {
    Memory region = passed.remove();
    host.poke(() -> outcome.onMapped(region));
  }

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
