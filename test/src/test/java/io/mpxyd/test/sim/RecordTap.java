package io.mpxyd.test.sim;

import static io.mpxyd.protocol.link.RecordCipher.LENGTH_BYTES;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Follows the records in one direction of an encrypted stream, as someone on the path who meddles.
 */
final class RecordTap {
  private final World world;
  private final Host sender;
  private final Host receiver;
  private final ByteQueue gathered = new ByteQueue();
  private @Nullable ByteBuffer held;

  RecordTap(World world, Host sender, Host receiver) {
    this.world = world;
    this.sender = sender;
    this.receiver = receiver;
  }

  /** Takes that many bytes, and passes on the records that are then whole. */
  void pass(ByteQueue from, ByteQueue to, int count) {
    from.moveTo(gathered, count);
    while (gathered.size() >= LENGTH_BYTES && gathered.size() >= nextBytes()) {
      ByteBuffer record = ByteBuffer.allocate(nextBytes());
      gathered.take(record, 0, record.capacity());
      world.coverage.count(Sight.RECORD);
      ByteBuffer overtaken = held;
      held = null;
      deliver(record, to);
      if (overtaken != null) {
        to.add(overtaken, 0, overtaken.capacity());
      }
    }
  }

  private int nextBytes() {
    return LENGTH_BYTES + gathered.buffer().getChar(gathered.start());
  }

  private void deliver(ByteBuffer record, ByteQueue to) {
    int bytes = record.capacity();
    if (strikes(Fault.RECORD_FLIPPED)) {
      flip(record, world.dice.between(LENGTH_BYTES, bytes - 1));
    } else if (strikes(Fault.RECORD_DROPPED)) {
      bytes = 0;
    } else if (strikes(Fault.RECORD_REPEATED)) {
      to.add(record, 0, bytes);
    } else if (strikes(Fault.RECORD_SWAPPED)) {
      held = record;
      bytes = 0;
    } else if (strikes(Fault.RECORD_MISFRAMED)) {
      // The receiver may wait for more until it calls the link silent, on top of other silences.
      world.network.markTroubled(sender, receiver);
      if (world.dice.oneIn(2)) {
        flip(record, world.dice.between(0, LENGTH_BYTES - 1));
      } else {
        bytes = world.dice.between(1, bytes - 1);
      }
    }
    to.add(record, 0, bytes);
  }

  private boolean strikes(Fault fault) {
    boolean struck = world.chaos.strikes(fault, sender);
    if (struck) {
      world.network.markDisturbed(sender, receiver);
    }
    return struck;
  }

  private void flip(ByteBuffer record, int at) {
    record.put(at, (byte) (record.get(at) ^ 1 << world.dice.between(0, Byte.SIZE - 1)));
  }
}
