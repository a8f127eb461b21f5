package io.mpxyd.daemon.client;

import io.mpxyd.daemon.memory.Descriptor;
import io.mpxyd.protocol.mix.Mix;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/**
 * What waits to be written to a client. It is bounded because a client is not read while it has
 * anything here, and because each event belongs to an object that counts against a limit.
 */
final class Outbox {
  private record Entry(ByteBuffer framed, boolean withDoorbell, Descriptor passed) {}

  private final ClientSocket socket;
  private final ArrayDeque<Entry> entries = new ArrayDeque<>();
  private boolean stalled;
  private boolean inboxFull;

  Outbox(ClientSocket socket) {
    this.socket = socket;
  }

  /** The client is not read meanwhile. */
  void setInboxFull(boolean full) {
    if (full != inboxFull) {
      inboxFull = full;
      socket.watch(!stalled && !full, stalled);
    }
  }

  boolean isStalled() {
    return stalled;
  }

  /** Takes over the descriptor. False if the client has gone. */
  boolean send(ByteBuffer message, boolean withDoorbell, Descriptor passed) {
    entries.add(new Entry(Mix.framed(message), withDoorbell, passed));
    return stalled || flush();
  }

  /** Allocates only if the socket is full. That the client has gone shows in the next read. */
  void sendCopy(ByteBuffer framed) {
    if (stalled || (socket.write(framed, false) >= 0 && framed.hasRemaining())) {
      entries.add(
          new Entry(
              ByteBuffer.allocate(framed.remaining()).put(framed).flip(), false, Descriptor.NONE));
      flush();
    }
  }

  /** False if the client has gone. */
  boolean flush() {
    while (!entries.isEmpty()) {
      Entry entry = entries.element();
      ByteBuffer bytes = entry.framed();
      boolean first = bytes.position() == 0;
      int written =
          first && entry.passed() != Descriptor.NONE
              ? socket.write(bytes, entry.passed())
              : socket.write(bytes, first && entry.withDoorbell());
      if (written < 0) {
        clear();
        return false;
      }
      if (written == 0) {
        break;
      }
      if (!bytes.hasRemaining()) {
        entries.remove().passed().close();
      }
    }
    if (stalled == entries.isEmpty()) {
      stalled = !stalled;
      socket.watch(!stalled && !inboxFull, stalled);
    }
    return true;
  }

  void clear() {
    entries.forEach(entry -> entry.passed().close());
    entries.clear();
  }
}
