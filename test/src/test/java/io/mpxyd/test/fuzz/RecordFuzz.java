package io.mpxyd.test.fuzz;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * What someone on the path of an encrypted link can do to it. Every request must still succeed
 * once, and no byte but the right ones may land meanwhile.
 */
final class RecordFuzz {
  private static final int MAX_ROUNDS = 12;
  private static final int REMOTE_AT = 64;
  private static final int STEP_MS = 1000;

  /** Longer than it takes to call a link silent and make another, and half of the time-out. */
  private static final int MAX_STEPS = 30;

  private final Rig rig;
  private final Input input;
  private final Program near;
  private final Program far;

  private RecordFuzz(Rig rig, Input input) {
    this.rig = rig;
    this.input = input;
    near = rig.program(rig.near);
    far = rig.program(rig.far);
    rig.connect(near, far, Rig.FAR);
  }

  /** Returns how many bad records the daemons found. */
  static long run(Input input) {
    try (Rig rig = new Rig(/* encrypts= */ true)) {
      RecordFuzz fuzz = new RecordFuzz(rig, input);
      for (int round = 1; round <= MAX_ROUNDS && input.hasMore(); round++) {
        fuzz.request(round);
      }
      return rig.near.counters().get(Counter.BAD_RECORDS)
          + rig.far.counters().get(Counter.BAD_RECORDS);
    }
  }

  private void request(int round) {
    boolean reads = input.flag();
    ByteBuffer source = (reads ? far : near).data();
    ByteBuffer target = (reads ? near : far).data();
    for (int i = 0; i < source.limit(); i++) {
      source.put(i, (byte) round);
      target.put(i, (byte) 0);
    }
    meddleWithWrite(input.below(4));
    Input oneSignalledSpan = new Input(new byte[] {0, 0, 1, (byte) input.below(5)});
    near.post(reads ? Opcode.READ : Opcode.WRITE, far.key, oneSignalledSpan);
    rig.settle();
    for (int steps = 0; near.outcomes().size() < round; steps++) {
      Rig.require(steps < MAX_STEPS, "a request never ends");
      count(target, round);
      rig.pass(STEP_MS);
    }
    Rig.require(near.outcomes().size() == round, "a request ended twice");
    Program.Outcome outcome = near.outcomes().get(round - 1);
    Rig.require(outcome.status() == WcStatus.SUCCESS, "a request failed");
    ByteBuffer named = target.slice(reads ? 0 : REMOTE_AT, outcome.length());
    Rig.require(count(named, round) == outcome.length(), "a byte is missing");
    Rig.require(count(target, round) == outcome.length(), "a byte went astray");
    near.releaseCompletions();
    // One harm at a time: several silences in a row would rightly break the connection.
    rig.meddler = List::of;
    for (int steps = 0; steps < MAX_STEPS; steps++) {
      rig.pass(STEP_MS);
    }
  }

  /** Of the bytes that have landed. */
  private static int count(ByteBuffer target, int round) {
    int landed = 0;
    for (int i = 0; i < target.limit(); i++) {
      Rig.require(target.get(i) == 0 || target.get(i) == round, "a wrong byte landed");
      landed += target.get(i) == round ? 1 : 0;
    }
    return landed;
  }

  /** After so many others. A write is whole records, and mostly one. */
  private void meddleWithWrite(int later) {
    rig.meddler =
        bytes -> {
          if (later > 0) {
            meddleWithWrite(later - 1);
            return List.of(bytes);
          }
          rig.meddler = List::of;
          return harm(bytes);
        };
  }

  private List<ByteBuffer> harm(ByteBuffer bytes) {
    int at = (input.below(256) | input.below(256) << Byte.SIZE) % bytes.limit();
    return switch (input.below(6)) {
      case 0 -> List.of(bytes.put(at, (byte) (bytes.get(at) ^ 1 << input.below(Byte.SIZE))));
      case 1 -> List.of(bytes.slice(0, at));
      case 2 -> List.of(bytes.slice(at, bytes.limit() - at), bytes.slice(0, at));
      case 3 -> List.of(bytes.duplicate(), bytes);
      case 4 -> List.of(bytes.slice(0, at), input.bytes(input.below(40)), bytes.position(at));
      default -> {
        // It follows the next write, in whichever direction that goes.
        rig.meddler =
            next -> {
              rig.meddler = List::of;
              return List.of(next, bytes);
            };
        yield List.of();
      }
    };
  }
}
