package io.mpxyd.daemon.client;

import io.mpxyd.protocol.mix.Mix;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/**
 * What waits to be written to a client. It is bounded because a client is not read while it has
 * anything here, and because each event belongs to an object that counts against a limit.
 */
final class Outbox {
  private record Entry(ByteBuffer framed, boolean withDoorbell) {}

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

  /** False if the client has gone. */
  boolean send(ByteBuffer message, boolean withDoorbell) {
    entries.add(new Entry(Mix.framed(message), withDoorbell));
    return stalled || flush();
  }

  /** Allocates only if the socket is full. That the client has gone shows in the next read. */
  void sendCopy(ByteBuffer framed) {
    if (stalled || (socket.write(framed, false) >= 0 && framed.hasRemaining())) {
      entries.add(new Entry(ByteBuffer.allocate(framed.remaining()).put(framed).flip(), false));
      flush();
    }
  }

  /** False if the client has gone. */
  boolean flush() {
    while (!entries.isEmpty()) {
      Entry entry = entries.element();
      ByteBuffer bytes = entry.framed();
      int written = socket.write(bytes, entry.withDoorbell() && bytes.position() == 0);
      if (written < 0) {
        entries.clear();
        return false;
      }
      if (written == 0) {
        break;
      }
      if (!bytes.hasRemaining()) {
        entries.remove();
      }
    }
    if (stalled == entries.isEmpty()) {
      stalled = !stalled;
      socket.watch(!stalled && !inboxFull, stalled);
    }
    return true;
  }
}
