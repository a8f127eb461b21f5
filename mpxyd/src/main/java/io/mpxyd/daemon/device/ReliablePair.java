package io.mpxyd.daemon.device;

/**
 * A reliably connected queue pair. Both first packet numbers are 1, as MCM never exchanges them.
 */
public interface ReliablePair extends DeviceQueuePair {
  /**
   * The other end, and the timers, as verbs numbers them.
   *
   * @param mtu as in {@link Port}
   * @param ackTimeout 4.096 microseconds times two to this power
   * @param retries after a time-out, up to 7
   * @param notReadyRetries after the peer had no receive; 7 is for ever
   * @param notReadyTimer how long the peer is to wait when we have no receive; 12 is 0.64 ms
   */
  record Target(
      Path path,
      int number,
      int mtu,
      int readsIn,
      int readsOut,
      int ackTimeout,
      int retries,
      int notReadyRetries,
      int notReadyTimer) {}

  /**
   * Makes it ready to receive and to send, which takes as long as an address handle does. Only
   * once. Until the outcome it takes receives, but must not be closed.
   */
  void connect(Target target, Outcome<ReliablePair> outcome);
}
