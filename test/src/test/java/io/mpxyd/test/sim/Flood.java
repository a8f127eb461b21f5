package io.mpxyd.test.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.WorkSlot;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.test.sim.core.Clock;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Keeps the send rings of one program full, for measuring rates in simulated time. It stands in for
 * that program's model, which checks every request and so could not go on for long.
 */
final class Flood {
  private static final long PERIOD = 200 * Clock.MICROSECOND;

  private final World world;
  private final int opcode;
  private final List<Conversation> conversations;
  private final long[] posted;
  private long mark;
  private long markedAt;

  /** Connects, on a plan with no requests of its own. */
  Flood(Program from, Program to, int endpoints, int opcode) {
    world = from.world;
    this.opcode = opcode;
    conversations = Stream.generate(() -> new Conversation(from, to)).limit(endpoints).toList();
    posted = new long[endpoints];
  }

  /** Once all connections stand. */
  void start() {
    conversations.get(0).from.killed = true;
    conversations.get(0).to.killed = true;
    topUp();
  }

  /** Of the requests that have finished since the last call. */
  double bytesPerSecond() {
    long finished =
        conversations.stream().mapToLong(each -> each.requester.sends.ring.ring().released()).sum();
    double rate =
        1e9 * (finished - mark) * world.plan.messageBytes / (world.clock.now() - markedAt);
    mark = finished;
    markedAt = world.clock.now();
    conversations.forEach(
        each -> assertThat(each.from.host.count(Counter.MCM_CM_DISC_EVENT)).isZero());
    return rate;
  }

  private void topUp() {
    for (int i = 0; i < posted.length; i++) {
      Conversation conversation = conversations.get(i);
      ClientRing sends = conversation.requester.sends.ring;
      SimRegion.Block local = conversation.requester.windows.get(0).block;
      Window remote = Objects.requireNonNull(conversation.acceptor).windows.get(0);
      ByteBuffer slots = sends.ring().bytes();
      long before = posted[i];
      for (; sends.hasRoomAt(posted[i]); posted[i]++) {
        int at = sends.ring().slotAt(posted[i]);
        WorkSlot.putHead(slots, at, posted[i], opcode, 0, 1, 0);
        WorkSlot.putSpan(
            slots, at + WorkSlot.SPAN, local.region().id, local.offset(), world.plan.messageBytes);
        slots
            .putLong(at + WorkSlot.REMOTE_ADDRESS, remote.address)
            .putInt(at + WorkSlot.REMOTE_KEY, remote.key);
      }
      if (posted[i] > before) {
        sends.produce(posted[i]);
      }
    }
    world.clock.after(PERIOD, this::topUp);
  }
}
