package io.mpxyd.daemon.client;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.memory.Descriptor;
import java.io.IOException;
import java.nio.ByteBuffer;

/** All that the daemon needs from the system to serve one client. No call blocks. */
public interface ClientSocket {
  /** What the client's session is told, never from inside one of its own calls. */
  interface Events {
    void onReadable();

    void onWritable();

    void onDoorbell();
  }

  /** The outcome of a mapping, on the engine thread. It comes even if the socket has closed. */
  interface Mapping {
    /** Before onMapped, if its descriptor was to be kept. */
    default void onKept(Descriptor descriptor) {}

    void onMapped(Memory memory);

    void onRefused(String why);
  }

  UnixSockets.Credentials credentials();

  /** Whether its user may see the clients of all others. */
  default boolean isPrivileged() {
    return credentials().uid() == 0;
  }

  /** Whether it came through the administrator's socket. */
  default boolean isAdminSocket() {
    return false;
  }

  void setEvents(Events events);

  /** Which of onReadable and onWritable are wanted; at first, only onReadable. */
  void watch(boolean readable, boolean writable);

  /** Returns the bytes read: 0 if there are none yet, -1 once the client has gone. */
  int read(ByteBuffer target);

  /** Returns the bytes written, with which the doorbell has gone; -1 once the client has gone. */
  int write(ByteBuffer source, boolean withDoorbell);

  /** Likewise with a descriptor that a socket of this daemon has kept. It stays open. */
  default int write(ByteBuffer source, Descriptor passed) {
    return write(source, false);
  }

  /** Descriptors that have come with the bytes read, and have not been used. */
  int descriptors();

  /** Checks and maps the oldest unused descriptor. */
  void map(long size, Mapping outcome);

  /** Likewise for memory that another client may be given. */
  default void mapAndKeep(long size, Mapping outcome) {
    map(size, outcome);
  }

  /** Zeroed memory that the client cannot see. It is freed like a mapping. */
  Memory allocate(int size) throws IOException;

  void unmap(Memory memory);

  void openDoorbell() throws IOException;

  /** Whether onDoorbell is wanted. It is only a hint, which saves the engine's time. */
  default void watchDoorbell(boolean wanted) {}

  /** Wakes the client's threads that sleep on that word of mapped memory. */
  void wake(long address);

  /**
   * Tells the client that its session is over, and the session nothing more. It may be repeated.
   */
  default void endSession() {}

  /** Whether the doorbell, or a later descriptor, may still lie in the socket, unread. */
  default boolean mayHoldDoorbell() {
    return false;
  }

  void close();
}
