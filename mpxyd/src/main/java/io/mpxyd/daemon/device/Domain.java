package io.mpxyd.daemon.device;

import io.mpxyd.channel.Memory;

/** A protection domain: a key is valid only on the queue pairs of the domain that made it. */
public interface Domain {
  /** Rights, which add up. The device may always read registered memory for its own host. */
  int LOCAL_WRITE = 1;

  /** Needs {@link #LOCAL_WRITE} too. */
  int REMOTE_WRITE = 2;

  int REMOTE_READ = 4;

  /** Pins all of the memory, which takes time by its size: for the daemon's own small buffers. */
  Registration register(Memory memory, int rights) throws DeviceException;

  /** Pins a range on another thread. The memory must stay mapped until the outcome. */
  void registerLater(
      Memory memory, long offset, long length, int rights, Outcome<Registration> outcome);

  /** It is ready to send and receive at once. Its first packet number is 1. */
  DeviceQueuePair createDatagramPair(
      QueueSizes sizes, DeviceCompletionQueue completions, int queueKey) throws DeviceException;

  /** It takes receives at once, and sends when connected. Peers may write and read through it. */
  ReliablePair createReliablePair(QueueSizes sizes, DeviceCompletionQueue completions)
      throws DeviceException;

  /** On RoCE this asks the network, and takes a second to find that nobody is there. */
  void createAddressHandle(Path path, Outcome<AddressHandle> outcome);

  /** After all that was made from it has been closed, or has begun to close. */
  void close();
}
