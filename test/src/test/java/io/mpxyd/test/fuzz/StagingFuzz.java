package io.mpxyd.test.fuzz;

import io.mpxyd.channel.CopySlot;
import io.mpxyd.protocol.mix.MixOp;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * What a copier can do: lag, stop, skip orders, fail them and release any position. Its program has
 * two zones, each with a registered region, a peer, and a byte that fills the memory of both.
 */
final class StagingFuzz {
  private static final List<MixOp> UNDERCUTS =
      List.of(MixOp.GRANT_CLOSE, MixOp.MR_FREE, MixOp.DISCONNECT, MixOp.QP_FREE);

  private static final ByteBuffer ZEROS = ByteBuffer.allocate(Rig.REGION_BYTES);

  private record Zone(Copier.Registered region, Program owner, Program peer, ByteBuffer filled) {
    static Zone open(Rig rig, Program first, Copier copier, int content, Input input) {
      Copier.Registered region = copier.register(content, input.flag());
      Program owner = rig.inNewZone(first, region.id);
      boolean linked = input.flag();
      Program peer = rig.program(linked ? rig.far : rig.near);
      rig.connect(owner, peer, linked ? Rig.FAR : null);
      byte[] filled = new byte[Rig.REGION_BYTES];
      Arrays.fill(filled, region.content);
      peer.data().put(filled);
      return new Zone(region, owner, peer, ByteBuffer.wrap(filled));
    }

    void audit() {
      Rig.require(
          peer.bytesSucceeded() <= region.bytesClaimed, "a peer's success rests on no copy");
      // Stretches of its own byte and of zeros alternate. A loop over bytes is too slow in Jazzer.
      for (ByteBuffer rest = peer.data(); rest.hasRemaining(); ) {
        int sound = Math.max(commonBytes(rest, filled), commonBytes(rest, ZEROS));
        Rig.require(sound > 0, "a peer has got another zone's bytes");
        rest.position(rest.position() + sound);
      }
    }

    private static int commonBytes(ByteBuffer bytes, ByteBuffer model) {
      int mismatch = bytes.mismatch(model);
      return mismatch < 0 ? bytes.remaining() : mismatch;
    }
  }

  private StagingFuzz() {}

  static void run(Input input) {
    try (Rig rig = new Rig()) {
      Program first = rig.program(rig.near);
      Copier copier = new Copier(first);
      List<Zone> zones =
          List.of(
              Zone.open(rig, first, copier, 0x11, input),
              Zone.open(rig, first, copier, 0x22, input));
      while (input.hasMore()) {
        step(rig, input.of(zones), copier, input);
        copier.passOverReleased();
        zones.forEach(Zone::audit);
      }
    }
  }

  private static void step(Rig rig, Zone zone, Copier copier, Input input) {
    int kind = input.below(128);
    if (kind == 0) {
      Program program = input.flag() ? zone.owner : zone.peer;
      program.socket.send(program.request(input.of(UNDERCUTS)));
    } else if (kind == 1) {
      copier.release(input.number());
    } else if (kind < 6) {
      rig.pass(input.below(256));
    } else if (kind < 32) {
      rig.settle();
    } else if (kind < 64) {
      copy(copier, input);
    } else if (kind < 96) {
      // Mostly right, as the first request that is wrong ends its connection.
      zone.owner.work(zone.peer.key, input.below(16) == 0 ? input : input.unspoiled());
    } else {
      zone.peer.work(zone.owner.key, input.unspoiled());
    }
  }

  private static void copy(Copier copier, Input input) {
    for (int left = Math.min(1 + input.below(8), copier.owed()); left > 0; left--) {
      copier.next(input.flag(), input.below(16) == 0 ? input.below(256) : CopySlot.DONE);
    }
    if (input.below(4) != 0) {
      copier.release();
    }
  }
}
