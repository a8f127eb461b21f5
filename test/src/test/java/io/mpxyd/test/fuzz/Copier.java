package io.mpxyd.test.fuzz;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.Ring;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixRegion;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * A program's end of its copy ring. Its registered regions have no memory: each reads as one byte
 * over and over, and forgets what is stored.
 */
final class Copier {
  /** A region, and how many bytes of it the daemon has been told were copied. */
  static final class Registered {
    final int id;
    final byte content;
    final boolean fallible;
    long bytesClaimed;

    Registered(int id, byte content, boolean fallible) {
      this.id = id;
      this.content = content;
      this.fallible = fallible;
    }
  }

  private final Program program;
  private final Ring ring;
  private final Memory staging;
  private final Map<Integer, Registered> regions = new HashMap<>();
  private long done;

  Copier(Program program) {
    this.program = program;
    ring = program.openCopyRing();
    ByteBuffer map = program.request(MixOp.REGION_MAP);
    MixRegion.SIZE.put(map, Rig.STAGING_BYTES);
    program.socket.send(map);
    program.socket.send(program.request(MixOp.STAGING_ADD));
    staging = program.socket.regions.get(2);
  }

  Registered register(int content, boolean fallible) {
    ByteBuffer request = program.request(MixOp.REGION_REGISTER);
    MixHdr.REQ_ID.put(request, fallible ? Mix.REGION_FALLIBLE : 0);
    program.socket.send(request);
    int id = MixRegion.REGION_ID.get(program.socket.latest(MixOp.REGION_REGISTER));
    Rig.require(id != 0, "the rig cannot register");
    regions.put(id, new Registered(id, (byte) content, fallible));
    return regions.get(id);
  }

  int owed() {
    return program.socket.isOpen() ? (int) (ring.produced() - done) : 0;
  }

  /** Deals with the next order, which there must be, and does not release it yet. */
  void next(boolean copies, int outcome) {
    ByteBuffer slots = ring.bytes();
    int at = ring.slotAt(done++);
    if (slots.get(at + CopySlot.KIND) == CopySlot.MORE_STAGING) {
      return;
    }
    Registered region = regions.get(slots.getInt(at + CopySlot.REGION));
    int length = slots.getInt(at + CopySlot.LENGTH);
    long offset = slots.getLong(at + CopySlot.STAGING_OFFSET);
    Rig.require(region != null && staging.holds(offset, length), "an order is malformed");
    if (copies && slots.get(at + CopySlot.KIND) != CopySlot.STORE) {
      byte[] bytes = new byte[length];
      Arrays.fill(bytes, region.content);
      staging.slice(offset, length).put(bytes);
    }
    region.bytesClaimed += outcome == CopySlot.DONE || !region.fallible ? length : 0;
    // Nothing but the outcome may be read back.
    for (int word = 0; word < CopySlot.BYTES; word += Long.BYTES) {
      slots.putLong(at + word, -1);
    }
    slots.put(at + CopySlot.OUTCOME, (byte) outcome);
  }

  void release() {
    release(done);
  }

  /** Any position, right or wrong. The daemon hears of it at its next turn. */
  void release(long position) {
    if (program.socket.isOpen()) {
      program.move(() -> ring.release(position));
      passOverReleased();
    }
  }

  /** An order that has been released unread is no longer the program's to carry out. */
  void passOverReleased() {
    while (owed() > 0 && done < ring.released()) {
      next(false, CopySlot.DONE);
    }
  }
}
