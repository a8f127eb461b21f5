package io.mpxyd.test.sim;

import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixNotifier;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;

/** A second socket, on which a program waits in place of the futex. It is often full. */
final class Notifier extends SimSocket {
  private final Program program;

  /** The tags of the rings that the daemon has been asked about. */
  private final Set<Integer> armed = new HashSet<>();

  private int id;

  Notifier(Program program, long key) {
    super(program.world, program.host, program, program.world.dice.of(24, 600));
    this.program = program;
    program.host.attach(this);
    ByteBuffer request = Mix.message(MixOp.NOTIFIER_OPEN);
    MixNotifier.KEY.put(request, key);
    call(request, response -> id = MixNotifier.ID.get(response));
  }

  boolean isOpen() {
    return id != 0;
  }

  void arm(ClientRing ring) {
    ring.ring().askForNotice(id, ring.readyBit());
    armed.add(ring.readyBit());
  }

  @Override
  void onEvent(MixOp op, ByteBuffer event) {
    Violation.unless(
        op == MixOp.NOTICE && armed.contains(MixHdr.REQ_ID.get(event)),
        program,
        "its notifier has something that it never asked for");
    program.world.coverage.count(Sight.NOTICE);
  }

  @Override
  void onClosed() {}
}
