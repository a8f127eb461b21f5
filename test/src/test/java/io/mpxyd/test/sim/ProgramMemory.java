package io.mpxyd.test.sim;

import io.mpxyd.channel.ReadyMap;
import io.mpxyd.channel.Ring;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixMr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A program's regions: an arena for rings and span lists, and three for data. */
final class ProgramMemory {
  private static final int DATA_REGIONS = 3;
  private static final int ARENA_BYTES = 2 << 20;

  final SimRegion arena;
  private final World world;
  private final SimSocket socket;
  private final List<SimRegion> data = new ArrayList<>();
  private final List<SimRegion> open = new ArrayList<>();
  private final SimRegion.Block readyBlock;
  private final ReadyMap readyMap;
  private int lastBit;

  ProgramMemory(Program program, SimSocket socket) {
    this.world = program.world;
    this.socket = socket;
    arena = new SimRegion(program, ARENA_BYTES);
    for (int i = 0; i < DATA_REGIONS; i++) {
      data.add(new SimRegion(program, world.plan.regionBytes));
    }
    open.addAll(data);
    readyBlock = zeroed(ReadyMap.BYTES);
    readyMap = new ReadyMap(arena.memory, readyBlock.offset());
  }

  List<SimRegion> all() {
    List<SimRegion> all = new ArrayList<>(data);
    all.add(arena);
    return all;
  }

  void map() {
    for (SimRegion region : all()) {
      ByteBuffer request = Mix.message(MixOp.REGION_MAP);
      MixRegion.SIZE.put(request, region.memory.size());
      socket.pass(region);
      socket.call(request, response -> region.id = MixRegion.REGION_ID.get(response));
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
    return open.size() < DATA_REGIONS;
  }

  void closeAnyRegion() {
    close(world.dice.of(open));
  }

  /** Nothing happens if it is closed already, or is the last. */
  void close(SimRegion region) {
    if (!canSpareRegion() || !open.remove(region)) {
      return;
    }
    region.closing = true;
    ByteBuffer request = Mix.message(MixOp.MR_FREE);
    MixMr.MR_ID.put(request, region.id);
    socket.call(
        request,
        response -> {
          // A device that is still pinning it puts off the unmapping, but must not touch it.
          Violation.unless(
              region.isUnmapped() || world.plan.verbs, region, "it is freed but still mapped");
          region.unmap();
        });
  }

  void release() {
    readyBlock.poison();
  }

  private SimRegion.Block zeroed(int length) {
    SimRegion.Block block = arena.take(length, Ring.ALIGNMENT);
    block.bytes().put(new byte[length]);
    return block;
  }
}
