package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvCQ;
import com.ibm.disni.verbs.IbvWC;
import java.io.IOException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** A completion queue of DiSNI's, which the pump fills. It grows, and so never overruns. */
final class Completions extends IbvCQ {
  /** A queue that holds so many more than was asked for is not being polled. */
  private static final int MOST_EXCESS = 1 << 16;

  private static final int IBV_WC_WITH_IMM = 2;

  private final Pump pump;
  private final @Nullable CompletionChannel notified;
  private final ArrayDeque<Entry> entries = new ArrayDeque<>();
  private final ArrayDeque<Entry> spare = new ArrayDeque<>();
  private volatile int size;
  private volatile boolean armed;

  Completions(Device device, @Nullable CompletionChannel channel, int asked) throws IOException {
    super(device, channel, Device.nextNumber());
    pump = device.pump;
    notified = channel;
    cqe = asked;
  }

  boolean isNeglected() {
    return size - cqe >= MOST_EXCESS;
  }

  synchronized void add(
      int pair, long id, int opcode, int status, int bytes, boolean hasImmediate, int immediate) {
    Entry entry = spare.isEmpty() ? new Entry() : spare.removeLast();
    entry.pair = pair;
    entry.id = id;
    entry.opcode = opcode;
    entry.status = status;
    entry.bytes = bytes;
    entry.flags = hasImmediate ? IBV_WC_WITH_IMM : 0;
    entry.immediate = immediate;
    entries.add(entry);
    size = entries.size();
    if (disarm() && notified != null) {
      notified.add();
    }
  }

  synchronized void arm() {
    if (!armed && isOpen()) {
      armed = true;
      pump.countArmed(1);
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // Correctness never rests on the yield.
  int pollInto(IbvWC[] target, int most) {
    if (size == 0 && !armed) {
      pump.poll();
      if (size == 0) {
        // The program spins, and unlike a device, the daemon needs a core.
        Thread.yield();
      }
    }
    return size == 0 ? 0 : take(target, most);
  }

  @Override
  public synchronized void close() {
    super.close();
    disarm();
  }

  private boolean disarm() {
    if (!armed) {
      return false;
    }
    armed = false;
    pump.countArmed(-1);
    return true;
  }

  private synchronized int take(IbvWC[] target, int most) {
    int count = 0;
    while (count < most && !entries.isEmpty()) {
      Entry entry = entries.remove();
      entry.copyTo(target[count++]);
      spare.add(entry);
    }
    size = entries.size();
    return count;
  }

  private static final class Entry {
    long id;
    int pair;
    int opcode;
    int status;
    int bytes;
    int flags;
    int immediate;

    void copyTo(IbvWC target) {
      target.setWr_id(id);
      target.setQp_num(pair);
      target.setOpcode(opcode);
      target.setStatus(status);
      target.setByte_len(bytes);
      target.setWc_flags(flags);
      target.setImm_data(immediate);
    }
  }
}
