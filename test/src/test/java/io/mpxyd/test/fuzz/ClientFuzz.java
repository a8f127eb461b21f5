package io.mpxyd.test.fuzz;

import io.mpxyd.protocol.mix.MixOp;
import java.nio.ByteBuffer;
import java.util.List;

/** What a client can do: anything on its socket, and anything to its rings. */
final class ClientFuzz {
  private static final List<MixOp> OPS = List.of(MixOp.values());
  private static final List<MixOp> UNDERCUTS =
      List.of(MixOp.GRANT_CLOSE, MixOp.MR_FREE, MixOp.DISCONNECT, MixOp.QP_FREE);

  private ClientFuzz() {}

  static void mix(Input input) {
    try (Rig rig = new Rig()) {
      List<Program> pair = pair(rig, input.flag(), input);
      while (input.hasMore()) {
        Program program = input.of(pair);
        switch (input.below(16)) {
          case 0 -> rig.pass(100L * input.below(256));
          case 1 -> program.socket.setDeaf(input.below(4) == 3);
          case 2 -> program.work(pair.get(1).key, input);
          case 3, 4 -> program.socket.send(program.request(program.createPair));
          case 5 ->
              program.socket.send(
                  program.connect(input.flag() ? Rig.FAR : null, input.of(pair).port));
          case 6 -> sendAsNewcomer(rig, program, input);
          default -> sendSpoiled(program.socket, program, input);
        }
      }
    }
  }

  static void ringSlots(Input input) {
    try (Rig rig = new Rig()) {
      List<Program> pair = pair(rig, true, input);
      while (input.hasMore()) {
        int side = input.below(2);
        Program program = pair.get(side);
        switch (input.below(32)) {
          case 0 -> program.socket.send(program.request(input.of(UNDERCUTS)));
          case 1 -> rig.pass(10L * input.below(256));
          case 2, 3 -> program.scribble(input);
          case 4, 5, 6, 7, 8, 9 -> rig.turn();
          default -> program.work(pair.get(1 - side).key, input);
        }
      }
    }
  }

  private static List<Program> pair(Rig rig, boolean firstUsesRings, Input input) {
    boolean linked = input.flag();
    List<Program> pair =
        List.of(rig.program(rig.near, firstUsesRings), rig.program(linked ? rig.far : rig.near));
    rig.connect(pair.get(0), pair.get(1), linked ? Rig.FAR : null);
    return pair;
  }

  private static void sendAsNewcomer(Rig rig, Program model, Input input) {
    StubSocket socket = new StubSocket(rig);
    rig.near.clients().admit(socket);
    for (int left = input.below(4); left > 0; left--) {
      sendSpoiled(socket, model, input);
    }
    socket.sendBytes(input.bytes(input.below(32)));
    socket.hangUp();
  }

  private static void sendSpoiled(StubSocket socket, Program author, Input input) {
    MixOp op = input.of(OPS);
    ByteBuffer request = author.request(op);
    input.spoil(request, 0, op.layout);
    socket.send(request);
  }
}
