package io.mpxyd.daemon.cm;

import io.mpxyd.protocol.PortNumbers;
import java.util.BitSet;
import java.util.OptionalInt;
import java.util.function.IntPredicate;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The daemon's ports, of both {@link PortNumbers spaces}. An outgoing connection never keeps a
 * listener from one.
 */
final class Ports {
  private static final int LAST = 65535;
  private static final int FIRST_PICKED = 49152;

  private final Int2ObjectHashMap<Listener> listeners = new Int2ObjectHashMap<>();
  private final BitSet outgoing = new BitSet();
  private int lastPicked = FIRST_PICKED - 1;

  @Nullable Listener listener(int port) {
    return listeners.get(port);
  }

  /**
   * Port 0 picks one of its space, and avoids those used lately. Empty if it is taken, or all are.
   */
  OptionalInt listen(int wanted, Listener listener, IntPredicate avoided) {
    int port = PortNumbers.within(wanted) == 0 ? 0 : wanted;
    for (int tries = 0; port == 0 && tries < LAST; tries++) {
      lastPicked = lastPicked % LAST + 1;
      int next = wanted + lastPicked;
      port = listeners.containsKey(next) || avoided.test(next) ? 0 : next;
    }
    if (port == 0 || listeners.containsKey(port)) {
      return OptionalInt.empty();
    }
    listeners.put(port, listener);
    return OptionalInt.of(port);
  }

  void listenForNumbers(Listener listener) {
    listeners.put(0, listener);
  }

  void stopListening(int port) {
    listeners.remove(port);
  }

  /** The highest port that no other outgoing connection has; 0 if there is none. */
  int takeOutgoing() {
    int port = outgoing.previousClearBit(LAST);
    outgoing.set(port, port != 0);
    return port;
  }

  void freeOutgoing(int port) {
    outgoing.clear(port);
  }
}
