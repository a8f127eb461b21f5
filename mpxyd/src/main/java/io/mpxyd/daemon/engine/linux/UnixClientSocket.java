package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.EventFd;
import io.mpxyd.channel.Futex;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.NativeStruct;
import io.mpxyd.channel.SocketPaths;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.daemon.client.ClientSocket;
import io.mpxyd.daemon.memory.Descriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** A client's Unix socket, the descriptors that came over it, and its doorbell. */
public final class UnixClientSocket implements ClientSocket {
  private static final int DAEMON_UID = SocketPaths.ownUid();
  private static final long SYS_IOCTL = System.getProperty("os.arch").equals("amd64") ? 16 : 29;
  private static final long SIOCOUTQ = 0x5411;

  private final Poller poller;
  private final Workers workers;
  private final UnixTransfer transfer;
  private final int fd;
  private final boolean admin;
  private final UnixSockets.Credentials credentials;
  private final ArrayDeque<Integer> received = new ArrayDeque<>(1);
  private final Runnable resume = this::resume;
  private ClientSocket.@Nullable Events events;
  private int interest = Poller.IN;
  private boolean paused;
  private boolean hungUp;
  private boolean ended;
  private int doorbell = UnixTransfer.NO_DESCRIPTOR;

  /** Takes over the descriptor, and closes it on failure. */
  public UnixClientSocket(
      Poller poller, Workers workers, UnixTransfer transfer, int fd, boolean admin)
      throws IOException {
    this.poller = poller;
    this.workers = workers;
    this.transfer = transfer;
    this.fd = fd;
    this.admin = admin;
    try {
      credentials = UnixSockets.credentials(fd);
      poller.add(fd, Poller.IN, this::onReady);
    } catch (IOException failure) {
      workers.closeSocket(DAEMON_UID, fd);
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
  public boolean isAdminSocket() {
    return admin;
  }

  @Override
  public void setEvents(ClientSocket.Events session) {
    events = session;
  }

  @Override
  public void watch(boolean readable, boolean writable) {
    interest = (readable ? Poller.IN : 0) | (writable ? Poller.OUT : 0);
    applyInterest();
  }

  @Override
  public int read(ByteBuffer target) {
    if (workers.isClogged(credentials.uid(), resume)) {
      paused = true;
      applyInterest();
      return hungUp ? -1 : 0;
    }
    return transfer.receive(fd, target, this::onDescriptor);
  }

  @Override
  public int write(ByteBuffer source, boolean withDoorbell) {
    return transfer.send(fd, source, withDoorbell ? doorbell : UnixTransfer.NO_DESCRIPTOR);
  }

  @Override
  public int write(ByteBuffer source, Descriptor passed) {
    return transfer.send(fd, source, ((Workers.Kept) passed).fd);
  }

  @Override
  public int descriptors() {
    return received.size();
  }

  @Override
  public void map(long size, ClientSocket.Mapping outcome) {
    workers.map(credentials.uid(), received.remove(), size, false, outcome);
  }

  @Override
  public void mapAndKeep(long size, ClientSocket.Mapping outcome) {
    workers.map(credentials.uid(), received.remove(), size, true, outcome);
  }

  @Override
  public Memory allocate(int size) throws IOException {
    return workers.allocate(size);
  }

  @Override
  public void unmap(Memory memory) {
    workers.unmap(credentials.uid(), memory);
  }

  /** The client can make it blocking and fill it, so we never read or write it. */
  @Override
  public void openDoorbell() throws IOException {
    int created = EventFd.create();
    try {
      if (!Descriptors.suitsClient(created)) {
        throw new IOException(Descriptors.RUN_OUT);
      }
      poller.add(created, Poller.IN | Poller.EDGE, ready -> onDoorbell());
    } catch (IOException failure) {
      C.close(created);
      throw failure;
    }
    doorbell = created;
  }

  @Override
  public void watchDoorbell(boolean wanted) {
    poller.modify(doorbell, (wanted ? Poller.IN : 0) | Poller.EDGE);
  }

  @Override
  public void wake(long address) {
    Futex.wakeAll(address);
  }

  @Override
  public void endSession() {
    if (ended) {
      return;
    }
    ended = true;
    events = null;
    if (doorbell != UnixTransfer.NO_DESCRIPTOR) {
      poller.remove(doorbell);
      C.close(doorbell);
    }
    poller.remove(fd);
    UnixSockets.hangUp(fd);
    int uid = credentials.uid();
    workers.stopWaiting(uid, resume);
    received.forEach(passed -> workers.discard(uid, passed));
  }

  @Override
  public boolean mayHoldDoorbell() {
    NativeStruct unread = NativeStruct.scratch();
    return doorbell != UnixTransfer.NO_DESCRIPTOR
        && C.syscall(SYS_IOCTL, fd, SIOCOUTQ, unread.address, 0) == 0
        && unread.bytes.getInt(0) > 0;
  }

  @Override
  public void close() {
    endSession();
    workers.closeSocket(credentials.uid(), fd);
  }

  private void onDescriptor(int passed) {
    received.add(passed);
    workers.hold(credentials.uid());
  }

  private void resume() {
    paused = false;
    applyInterest();
  }

  private void applyInterest() {
    poller.modify(fd, paused ? interest & ~Poller.IN : interest);
  }

  private void onDoorbell() {
    if (events != null) {
      events.onDoorbell();
    }
  }

  private void onReady(int ready) {
    hungUp |= (ready & Poller.ERROR_OR_HANGUP) != 0;
    if ((ready & (Poller.OUT | Poller.ERROR_OR_HANGUP)) != 0 && events != null) {
      events.onWritable();
    }
    if ((ready & ~Poller.OUT) != 0 && events != null) {
      events.onReadable();
    }
  }
}
