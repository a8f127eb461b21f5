package io.mpxyd.test.fuzz;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.client.ClientSocket;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A client's socket in memory, which keeps the daemon's latest message of each kind. */
final class StubSocket implements ClientSocket {
  private final Rig rig;
  private final Map<Integer, ByteBuffer> latest = new HashMap<>();
  private ByteBuffer unread = ByteBuffer.allocate(0);
  private ClientSocket.Events events;
  private int descriptors;
  private boolean wantsRead = true;
  private boolean deaf;
  private boolean hungUp;

  /** What the daemon has mapped, in order. */
  final List<Memory> regions = new ArrayList<>();

  /** What it has mapped last for a stream. */
  Memory lent;

  StubSocket(Rig rig) {
    this.rig = rig;
  }

  boolean isOpen() {
    return events != null;
  }

  void send(ByteBuffer message) {
    sendBytes(Mix.framed(message));
  }

  void sendBytes(ByteBuffer bytes) {
    unread =
        ByteBuffer.allocate(unread.remaining() + bytes.remaining()).put(unread).put(bytes).flip();
    while (isOpen() && wantsRead && unread.hasRemaining()) {
      events.onReadable();
      rig.turn();
    }
  }

  /** All zero if there has been none. */
  ByteBuffer latest(MixOp op) {
    ByteBuffer message = latest.get(op.code);
    return message != null && message.capacity() >= op.layout.size()
        ? message
        : op.layout.allocate();
  }

  void passDescriptor() {
    descriptors++;
  }

  void ringDoorbell() {
    if (isOpen()) {
      events.onDoorbell();
    }
  }

  void setDeaf(boolean readsNothing) {
    deaf = readsNothing;
    if (isOpen() && !deaf) {
      events.onWritable();
    }
  }

  void hangUp() {
    hungUp = true;
    setDeaf(false);
    if (isOpen()) {
      events.onReadable();
    }
  }

  @Override
  public UnixSockets.Credentials credentials() {
    return new UnixSockets.Credentials(1, 1000, 1000);
  }

  @Override
  public void setEvents(ClientSocket.Events session) {
    events = session;
  }

  @Override
  public void watch(boolean readable, boolean writable) {
    wantsRead = readable;
  }

  @Override
  public int read(ByteBuffer target) {
    int count = Math.min(unread.remaining(), target.remaining());
    target.put(unread.slice(unread.position(), count));
    unread.position(unread.position() + count);
    return hungUp ? -1 : count;
  }

  @Override
  public int write(ByteBuffer source, boolean withDoorbell) {
    if (hungUp || deaf) {
      return hungUp ? -1 : 0;
    }
    ByteBuffer message = Mix.unframe(source).orElseThrow();
    Rig.require(MixHdr.STATUS.get(message) <= MixStatus.EPERM, "a status is none of MIX's");
    latest.put(MixHdr.OP.get(message), message);
    return Mix.LENGTH_BYTES + message.capacity();
  }

  @Override
  public int descriptors() {
    return descriptors;
  }

  @Override
  public void map(long size, ClientSocket.Mapping outcome) {
    descriptors--;
    rig.later(
        () -> {
          if ((size == Rig.REGION_BYTES || size == Rig.STAGING_BYTES) && regions.size() < 4) {
            Memory memory = rig.map((int) size);
            regions.add(memory);
            outcome.onMapped(memory);
          } else {
            outcome.onRefused("its size is not the one stated");
          }
        });
  }

  @Override
  public void mapAndKeep(long size, ClientSocket.Mapping outcome) {
    descriptors--;
    rig.later(
        () -> {
          if (size > 0 && size <= Rig.REGION_BYTES + ByteRing.FIRST_BYTES && size % 4096 == 0) {
            lent = rig.map((int) size);
            outcome.onKept(rig.keepDescriptor());
            outcome.onMapped(lent);
          } else {
            outcome.onRefused("its size is not the one stated");
          }
        });
  }

  @Override
  public Memory allocate(int size) throws IOException {
    if (size > Rig.REGION_BYTES) {
      throw new IOException("Cannot allocate memory");
    }
    return rig.map(Rig.REGION_BYTES);
  }

  @Override
  public void unmap(Memory memory) {
    rig.unmap(memory);
  }

  @Override
  public void openDoorbell() {}

  @Override
  public void wake(long address) {}

  @Override
  public void close() {
    events = null;
  }
}
