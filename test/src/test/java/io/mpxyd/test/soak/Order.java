package io.mpxyd.test.soak;

/** What the soak wants of its clients. It writes the order, and a serial number, in a file. */
enum Order {
  /** Attach, and keep a conversation going with a client of each daemon. */
  TALK,
  /** See those to their end, and then one more with each daemon. Keep answering. */
  FINISH,
  /** Close the adapter. */
  LEAVE
}
