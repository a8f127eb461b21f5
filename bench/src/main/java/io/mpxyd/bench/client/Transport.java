package io.mpxyd.bench.client;

/** What the workloads need of a product. Each side has one buffer to send from and one to fill. */
interface Transport {
  /** Sends to every peer, waiting for room. */
  void send(int bytes);

  /** Takes in the messages that have arrived, and counts them. */
  int poll();

  /** Likewise, but waits a little if there are none. */
  int await();
}
