package io.mpxyd.daemon.proxy.out;

import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.proxy.pair.PairState;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wc;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Checks and places what comes back for proxy-out's oldest request, if it is a READ or an atomic.
 */
final class Results implements Landing {
  private final ProxyOut out;
  private final PairState pair;
  private int readBytes;
  private int landingBytes;

  Results(ProxyOut out, PairState pair) {
    this.out = out;
    this.pair = pair;
  }

  @Nullable Landing onReadData(Wc wc, Spans target) {
    Request read = out.oldest();
    if (read == null || !read.awaitsData(out.answered() + 1, (long) readBytes + wc.length)) {
      return out.violation("READ data came that nothing asked for");
    }
    if (!mayContinue()) {
      return null;
    }
    read.markPartlyDelivered();
    landingBytes = wc.length;
    target.clear();
    if (out.staged == null || !read.isStaged()) {
      read.addRange(readBytes, wc.length, target);
    } else if (!out.staged.aim(out.answered() + 1, wc.length, target)) {
      return out.violation("READ data does not have the length that its WR asked for");
    }
    return this;
  }

  /** Returns whether the atomic has succeeded. */
  boolean onAtomicValue(Wc wc) {
    Request atomic = out.oldest();
    if (atomic == null || !Opcode.isAtomic(atomic.opcode) || atomic.lastWr != out.answered()) {
      out.violation("an atomic's result came that nothing asked for");
      return false;
    }
    if (atomic.bringsData() && !mayContinue()) {
      return false;
    } else if (out.staged != null && atomic.bringsData()) {
      out.staged.onValue(atomic, wc.value);
    }
    atomic.value = wc.value;
    atomic.length = Long.BYTES;
    return true;
  }

  @Override
  public boolean mayContinue() {
    if (out.isOpen() && !Objects.requireNonNull(out.oldest()).regionsAreOpen()) {
      out.failLocally();
    }
    return out.isOpen();
  }

  @Override
  public void landed() {
    Request read = Objects.requireNonNull(out.oldest());
    if (out.staged != null && read.isStaged()) {
      out.staged.onLanded(read, readBytes);
    }
    readBytes += landingBytes;
    pair.countReceived(landingBytes);
    boolean last = read.lastWr == out.answered() + 1;
    if (last && readBytes != read.length) {
      out.violation("a READ was answered with too few bytes");
      return;
    }
    readBytes = last ? 0 : readBytes;
    out.onDataLanded(last);
  }
}
