package io.mpxyd.test.sim;

import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixMr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.test.sim.SimRegion.Kind;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A program's regions: an arena for rings and span lists, three for data, and staging. */
final class ProgramMemory {
  private static final int DATA_REGIONS = 3;
  private static final int ARENA_BYTES = 2 << 20;

  final SimRegion arena;
  private final World world;
  private final SimSocket socket;
  private final Copier copier;
  private final List<SimRegion> all = new ArrayList<>();
  private final List<SimRegion> unregistered = new ArrayList<>();
  private final Map<Integer, Runnable> onMapped = new HashMap<>();
  private final List<SimRegion> open = new ArrayList<>();
  private final SimRegion.Block readyBlock;
  private final ReadyMap readyMap;
  private int lastBit;
  private boolean closedRegion;
  private boolean registering;

  ProgramMemory(Program program, SimSocket socket) {
    this.world = program.world;
    this.socket = socket;
    copier = program.copier;
    arena = new SimRegion(program, ARENA_BYTES, Kind.SHARED);
    boolean stages = world.plan.stages && !world.dice.oneIn(5);
    for (int i = 0; i < DATA_REGIONS; i++) {
      Kind kind =
          stages
              ? world.dice.of(List.of(Kind.SHARED, Kind.REGISTERED, Kind.FALLIBLE, Kind.FALLIBLE))
              : Kind.SHARED;
      SimRegion region = new SimRegion(program, world.plan.regionBytes, kind);
      (kind == Kind.SHARED ? open : unregistered).add(region);
    }
    readyBlock = zeroed(ReadyMap.BYTES);
    readyMap = new ReadyMap(arena.memory, readyBlock.offset());
  }

  List<SimRegion> all() {
    return all;
  }

  SimRegion withId(int id) {
    return all.stream()
        .filter(region -> region.id == id)
        .findAny()
        .orElseThrow(() -> new Violation(arena.owner, "it has no region " + id));
  }

  /** Maps what it shares from the start. */
  void map(Runnable then) {
    for (SimRegion region : open) {
      map(region, () -> {});
    }
    map(arena, then);
  }

  void map(SimRegion region, Runnable then) {
    ByteBuffer request = Mix.message(MixOp.REGION_MAP);
    MixRegion.SIZE.put(request, region.memory.size());
    all.add(region);
    socket.pass(region);
    socket.call(
        request,
        response -> {
          region.id = MixRegion.REGION_ID.get(response);
          onMapped.put(region.id, then);
        });
  }

  void onRegionReady(ByteBuffer event) {
    Runnable then = onMapped.remove(MixRegion.REGION_ID.get(event));
    Violation.unless(then != null, arena.owner, "a region is ready twice, or before its response");
    then.run();
  }

  /** Registers the rest, or leaves that until there is traffic. */
  void register(Runnable then) {
    if (unregistered.isEmpty() || (!open.isEmpty() && world.dice.oneIn(5))) {
      then.run();
    } else {
      registering = true;
      copier.open(() -> registerEach(then));
    }
  }

  void perhapsRegisterLate() {
    if (!unregistered.isEmpty() && !registering && world.dice.oneIn(8)) {
      world.coverage.count(Sight.REGISTERED_LATE);
      registering = true;
      copier.open(() -> registerEach(() -> {}));
    }
  }

  void openDoorbell() {
    ByteBuffer request = Mix.message(MixOp.DOORBELL_OPEN);
    MixDoorbell.REGION_ID.put(request, arena.id);
    MixDoorbell.OFFSET.put(request, readyBlock.offset());
    socket.call(request);
  }

  SimRegion.Block take(int length, int alignment) {
    return world.dice.of(open).take(length, alignment);
  }

  ClientRing newRing(int slots, int slotBytes) {
    SimRegion.Block block = zeroed(Ring.sizeOf(slots, slotBytes));
    int bit = lastBit += world.dice.of(1, 1, 63);
    return new ClientRing(
        new Ring(arena.memory, block.offset(), slots, slotBytes),
        block,
        bit,
        () -> {
          readyMap.set(bit);
          socket.ringDoorbell();
        });
  }

  boolean canSpareRegion() {
    return open.size() > 1;
  }

  boolean hasClosedRegion() {
    return closedRegion;
  }

  SimRegion anyOpenRegion() {
    return world.dice.of(open);
  }

  /** Nothing happens if it is closed already, or is the last. */
  void close(SimRegion region) {
    if (!canSpareRegion() || !open.remove(region)) {
      return;
    }
    region.closing = true;
    closedRegion = true;
    ByteBuffer request = Mix.message(MixOp.MR_FREE);
    MixMr.MR_ID.put(request, region.id);
    socket.call(
        request,
        response -> {
          // A device that is still pinning it puts off the unmapping, but must not touch it.
          Violation.unless(
              region.isUnmapped() || !region.mapped || world.plan.verbs,
              region,
              "it is freed but still mapped");
          region.unmap();
          region.freed = true;
        });
  }

  void release() {
    readyBlock.poison();
  }

  private void registerEach(Runnable then) {
    if (unregistered.isEmpty()) {
      then.run();
      return;
    }
    SimRegion region = unregistered.remove(0);
    ByteBuffer request = Mix.message(MixOp.REGION_REGISTER);
    MixHdr.REQ_ID.put(request, region.kind == Kind.FALLIBLE ? Mix.REGION_FALLIBLE : 0);
    MixRegion.SIZE.put(request, region.memory.size());
    socket.call(
        request,
        response -> {
          region.id = MixRegion.REGION_ID.get(response);
          all.add(region);
          open.add(region);
          registerEach(then);
        });
  }

  private SimRegion.Block zeroed(int length) {
    SimRegion.Block block = arena.take(length, Ring.ALIGNMENT);
    block.bytes().put(new byte[length]);
    return block;
  }
}
