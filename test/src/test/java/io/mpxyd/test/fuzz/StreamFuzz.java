package io.mpxyd.test.fuzz;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.link.FrameLayouts;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStream;
import java.nio.ByteBuffer;
import java.util.List;

/** The input plays both ends of a stream, on one daemon or two, and changes the frames between. */
final class StreamFuzz {
  private static final int FIRST_BIT = 32;

  private final Rig rig;
  private final Program program;
  private Memory memory;
  private int id;
  private int growth;
  private int bits;

  private StreamFuzz(Rig rig, Program program) {
    this.rig = rig;
    this.program = program;
  }

  /** Returns how many bytes have crossed the link. */
  static long run(Input input) {
    try (Rig rig = new Rig()) {
      boolean local = input.below(4) == 3;
      StreamFuzz one = new StreamFuzz(rig, rig.program(rig.near));
      StreamFuzz other = new StreamFuzz(rig, rig.program(local ? rig.near : rig.far));
      one.connect(other, local, Input.plain());
      while (input.hasMore()) {
        switch (input.below(24)) {
          case 0 -> one.connect(other, local, input);
          case 1 -> rig.pass(input.of(List.of(1, 1000, 400_000)));
          case 2 -> rig.meddler = bytes -> spoil(rig, bytes, input);
          case 3 -> rig.near.snapshots().request(snapshot -> {});
          default -> (input.flag() ? one : other).step(input);
        }
        if (input.flag()) {
          rig.settle();
        }
      }
      return rig.far.counters().get(Counter.BYTES_IN);
    }
  }

  private static List<ByteBuffer> spoil(Rig rig, ByteBuffer bytes, Input input) {
    int at = bytes.position();
    if (bytes.remaining() >= FrameLayouts.STREAM.size() && bytes.get(at + 1) == LinkFrames.STREAM) {
      input.spoil(bytes, at, FrameLayouts.STREAM);
      rig.meddler = List::of;
    }
    return List.of(bytes);
  }

  private void connect(StreamFuzz other, boolean local, Input input) {
    create(input);
    other.create(input);
    ByteBuffer request = program.connect(local ? null : Rig.FAR, other.program.port);
    MixConnect.QP_ID.put(request, input.mostly(id));
    program.socket.send(request);
    rig.settle();
    request = other.program.request(MixOp.CM_ACCEPT);
    MixCm.QP_ID.put(request, input.mostly(other.id));
    other.program.socket.send(request);
    rig.settle();
  }

  private void create(Input input) {
    ByteBuffer request = Mix.message(MixOp.STREAM_CREATE, input.below(2));
    MixStream.OUT_BIT.put(request, input.mostly(FIRST_BIT + bits++ % FIRST_BIT));
    MixStream.IN_BIT.put(request, input.mostly(FIRST_BIT + bits++ % FIRST_BIT));
    pass(request, input.mostly(ByteRing.STREAM_BYTES));
    rig.settle();
    id = MixStream.QP_ID.get(program.socket.latest(MixOp.STREAM_CREATE));
    memory = program.socket.lent;
    growth = 0;
  }

  private void step(Input input) {
    switch (input.below(32)) {
      case 0 -> program.socket.hangUp();
      case 1 -> program.socket.send(Mix.message(MixOp.QP_FREE, id));
      case 2 -> {
        ByteBuffer request = program.request(MixOp.DISCONNECT);
        MixDisconnect.QP_ID.put(request, id);
        MixDisconnect.TIMEOUT_MS.put(request, input.mostly(1000));
        program.socket.send(request);
      }
      case 3 -> program.socket.setDeaf(input.flag());
      case 4, 5, 6 -> {
        int direction = input.below(2);
        int wanted = 1 + input.below(2);
        ByteBuffer request = Mix.message(MixOp.STREAM_GROW, direction);
        MixStream.QP_ID.put(request, input.mostly(id));
        pass(request, input.mostly(ByteRing.FIRST_BYTES << wanted));
        growth = direction == 0 ? Math.max(growth, wanted) : growth;
      }
      default -> move(input);
    }
  }

  private void move(Input input) {
    if (!program.socket.isOpen() || !rig.isMapped(memory)) {
      return;
    }
    Ring out = ByteRing.header(memory, ByteRing.OUT_HEADER_AT);
    Ring in = ByteRing.header(memory, ByteRing.IN_HEADER_AT);
    long wish = ByteRing.positionOf(out.produced()) + input.of(List.of(1, 300, 5000, 70_000));
    long word =
        Math.min(wish, out.released() + (ByteRing.FIRST_BYTES << growth)) | (long) growth << 56;
    Input seldom = input.below(4) == 3 ? input : input.unspoiled();
    if (input.flag()) {
      program.move(() -> out.produce(seldom.mostly(word)));
    } else {
      program.move(() -> in.release(seldom.mostly(ByteRing.positionOf(in.produced()))));
    }
  }

  private void pass(ByteBuffer request, long size) {
    MixStream.SIZE.put(request, size);
    program.socket.passDescriptor();
    program.socket.send(request);
  }
}
