package io.mpxyd.daemon.proxy.queue;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.proxy.ring.ClientRing;
import io.mpxyd.daemon.proxy.ring.RingOwner;
import io.mpxyd.daemon.proxy.ring.Rings;
import io.mpxyd.daemon.time.Watches.Watch;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import java.util.ArrayDeque;

/**
 * A client's completion ring. When it is full, its queue pairs wait their turns; it never overruns.
 */
public final class CompletionRing extends ClientRing {

  /** Wakes whoever waits for the ring. An urgent entry has failed, or is solicited. */
  public interface Waker {
    void wake(Ring ring, boolean urgent);
  }

  private final Watch watch;
  private final Waker wake;
  private final ArrayDeque<Reporter> waiting = new ArrayDeque<>();
  private long produced;
  private long limit;

  private int users;
  private boolean urgent;

  /** The position after the latest urgent entry. */
  private long urgentEnd;

  public CompletionRing(Rings rings, RingOwner owner, Ring ring, Waker wake) {
    super(rings, Rings.Kind.COMPLETIONS, owner, ring);

    this.wake = wake;
    this.limit = ring.slots();
    this.watch = rings.watch(owner, ring, this::serveWaiting);
  }

  public Watch watch() {
    return watch;
  }

  /** Tells again of the entries that its client has not released. */
  public void remind() {
    long released = ring.released();
    if (released < produced) {
      urgent |= released < urgentEnd;
      markChanged();
    }
  }

  public boolean isInUse() {
    return users > 0;
  }

  /** Afterwards the ring is not touched. */
  @Override
  public void close() {
    super.close();
    watch.stop();
  }

  void attach() {
    users++;
  }

  void detach(Reporter reporter) {
    users--;
    waiting.remove(reporter);
  }

  boolean hasRoom() {
    if (produced < limit) {
      return true;
    }
    long released = ring.released();
    if (released > produced || released < limit - ring.slots()) {
      owner.brokeRule("a completion ring's position moved backwards or past its entries");
      return false;
    }
    limit = released + ring.slots();
    return produced < limit;
  }

  /** There must be room. */
  void put(int token, long id, long value, int position, int length, int outcome) {
    CompletionSlot.put(
        ring.bytes(), ring.slotAt(produced++), id, value, token, position, length, outcome);
    if (CompletionSlot.isUrgent(outcome)) {
      urgent = true;
      urgentEnd = produced;
    }
    markChanged();
  }

  /** The room that {@link #hasRoom} last found. */
  int room() {
    return (int) (limit - produced);
  }

  /**
   * Completes the receives, with the run's requests of one kind from that one on. There must be
   * room.
   */
  void put(int token, Targets receives, Run run, int from) {
    int opcode = run.opcode(from);
    int kind = Opcode.isSend(opcode) ? Opcode.RECEIVE : CompletionSlot.KIND_RECEIVE_WRITE;
    int flags = Opcode.hasImmediate(opcode) ? CompletionSlot.HAS_IMMEDIATE : 0;
    int outcome = CompletionSlot.outcome(kind, WcStatus.SUCCESS, flags);
    int position = (int) receives.position;
    for (int i = 0; i < receives.count; i++) {
      long value = flags == 0 ? 0 : run.immediates[from + i];
      CompletionSlot.put(
          receives.words,
          i,
          receives.ids[i],
          value,
          token,
          position + i,
          run.lengths[from + i],
          outcome);
    }
    ring.fillSlots(produced, receives.count, receives.words);
    produced += receives.count;
    markChanged();
  }

  /** Calls its onRoom once, when there is some. */
  void awaitRoom(Reporter reporter) {

    waiting.add(reporter);
    watch.start();
  }

  @Override
  protected void show() {
    ring.produce(produced);
    wake.wake(ring, urgent);
    urgent = false;
  }

  boolean serveWaiting() {
    boolean served = false;
    while (!waiting.isEmpty() && hasRoom()) {
      waiting.remove().onRoom();
      served = true;
    }
    if (waiting.isEmpty()) {
      watch.stop();
    }
    return served;
  }
}
