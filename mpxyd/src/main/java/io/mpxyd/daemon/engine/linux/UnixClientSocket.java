package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.EventFd;
import io.mpxyd.channel.Futex;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.SocketPaths;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.daemon.client.ClientSocket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** A client's Unix socket, the descriptors that came over it, and its doorbell. */
public final class UnixClientSocket implements ClientSocket {
  private static final int DAEMON_UID = SocketPaths.ownUid();

  private final Poller poller;
  private final Workers workers;
  private final UnixTransfer transfer;
  private final int fd;
  private final UnixSockets.Credentials credentials;
  private final ArrayDeque<Integer> received = new ArrayDeque<>(1);
  private ClientSocket.@Nullable Events events;
  private int doorbell = UnixTransfer.NO_DESCRIPTOR;

  /** Takes over the descriptor, and closes it on failure. */
  public UnixClientSocket(Poller poller, Workers workers, UnixTransfer transfer, int fd)
      throws IOException {
    this.poller = poller;
    this.workers = workers;
    this.transfer = transfer;
    this.fd = fd;
    try {
      credentials = UnixSockets.credentials(fd);
      poller.add(fd, Poller.IN, this::onReady);
    } catch (IOException failure) {
      workers.close(fd);
      throw failure;
    }
  }

  @Override
  public UnixSockets.Credentials credentials() {
    return credentials;
  }

  @Override
  public boolean isPrivileged() {
    return ClientSocket.super.isPrivileged() || credentials.uid() == DAEMON_UID;
  }

  @Override
  public void setEvents(ClientSocket.Events session) {
    events = session;
  }

  @Override
  public void watch(boolean readable, boolean writable) {
    poller.modify(fd, (readable ? Poller.IN : 0) | (writable ? Poller.OUT : 0));
  }

  @Override
  public int read(ByteBuffer target) {
    return transfer.receive(fd, target, received::add);
  }

  @Override
  public int write(ByteBuffer source, boolean withDoorbell) {
    return transfer.send(fd, source, withDoorbell ? doorbell : UnixTransfer.NO_DESCRIPTOR);
  }

  @Override
  public int descriptors() {
    return received.size();
  }

  @Override
  public void map(long size, ClientSocket.Mapping outcome) {
    workers.map(received.remove(), size, outcome);
  }

  @Override
  public void unmap(Memory memory) {
    workers.unmap(memory);
  }

  /** The client can make it blocking and fill it, so we never read or write it. */
  @Override
  public void openDoorbell() throws IOException {
    int created = EventFd.create();
    try {
      poller.add(created, Poller.IN | Poller.EDGE, ready -> onDoorbell());
    } catch (IOException failure) {
      C.close(created);
      throw failure;
    }
    doorbell = created;
  }

  @Override
  public void wake(long address) {
    Futex.wakeAll(address);
  }

  @Override
  public void close() {
    events = null;
    if (doorbell != UnixTransfer.NO_DESCRIPTOR) {
      poller.remove(doorbell);
      C.close(doorbell);
    }
    poller.remove(fd);
    UnixSockets.hangUp(fd);
    workers.close(fd);
    received.forEach(workers::close);
  }

  private void onDoorbell() {
    if (events != null) {
      events.onDoorbell();
    }
  }

  private void onReady(int ready) {
    if ((ready & (Poller.OUT | Poller.ERROR_OR_HANGUP)) != 0 && events != null) {
      events.onWritable();
    }
    if ((ready & ~Poller.OUT) != 0 && events != null) {
      events.onReadable();
    }
  }
}
