package io.mpxyd.provider;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** A stream: its {@link Connection}, its two directions, and how long their memory lives. */
final class RingStream implements ByteStream, Connection.User {
  private static final Failure CLOSED = Failure.closed("stream");

  final DaemonAdapter adapter;
  final StreamWriter out;
  final StreamReader in;

  /** Set once it is closed, or its peer has broken a rule. From then on no ring is touched. */
  volatile @Nullable Failure refusal;

  /** Told, on any thread, of a change that no ring shows. */
  volatile @Nullable Runnable onNews;

  /** For how long after a close the peer may take nothing. */
  volatile long lingerNanos = TimeUnit.MINUTES.toNanos(5);

  private final Connection connection;
  private final Monitor monitor;
  private volatile boolean closed;
  private volatile @Nullable Failure failure;

  /** Guarded by itself. */
  private final List<Memory> memories = new ArrayList<>(2);

  /** Null unless the peer is on this host. Guarded by the monitor. */
  private @Nullable Memory peers;

  /** Under the lock. */
  RingStream(DaemonAdapter adapter, Connection.Opening opening, Memory own) {
    this.adapter = adapter;
    monitor = adapter.session.monitor;
    memories.add(own);
    out = new StreamWriter(this, own);
    in = new StreamReader(this, own);
    connection = new Connection(adapter.session, opening, MixStream.QP_ID, () -> true);
    connection.handedOver.onFailure(unwanted -> abort());
    connection.ended.then(
        () -> {
          if (failure == null) {
            failure = connection.ended.get().failure();
          }
          wake();
          freeIfDone();
        });
  }

  @Override
  public Connection connection() {
    return connection;
  }

  @Override
  public boolean finishConnect(Duration timeout) {
    long start = System.nanoTime();
    LongPredicate settled = unused -> out.isOpened() || failure() != null;
    Waiter.await(out.header, settled, 0, start, start + Deadlines.nanos(timeout));
    Failure why = failure();
    if (!out.isOpened() && why != null) {
      throw why.exception();
    }
    return out.isOpened();
  }

  @Override
  public int read(ByteBuffer target, Duration timeout) {
    return read(target, Deadlines.nanos(timeout));
  }

  @Override
  public int write(ByteBuffer source, Duration timeout) {
    return write(source, Deadlines.nanos(timeout));
  }

  @Override
  public long writeNow(ByteBuffer[] sources, int count) {
    if (!out.enter(0)) {
      return 0;
    }
    try {
      out.requireWritable();
      long start = out.position;
      for (int i = 0; i < count; ) {
        if (!sources[i].hasRemaining()) {
          i++;
        } else if (out.await(1, sources[i].remaining())) {
          out.putSome(sources[i]);
          out.publish(); // A peer on another core can start on it.
        } else {
          break;
        }
      }
      out.giveWay();
      return out.position - start;
    } finally {
      out.leave();
    }
  }

  @Override
  public int read(ByteBuffer target) throws IOException {
    requireOpenChannel();
    try {
      return read(target, Deadlines.NEVER_NANOS);
    } catch (ProxyException thrown) {
      throw asChannels(thrown);
    }
  }

  @Override
  public int write(ByteBuffer source) throws IOException {
    requireOpenChannel();
    try {
      return write(source, Deadlines.NEVER_NANOS);
    } catch (ProxyException thrown) {
      throw asChannels(thrown);
    }
  }

  @Override
  public int available() {
    if (!in.enter(0)) {
      return 0;
    }
    try {
      return in.shutDown ? 0 : in.look();
    } finally {
      in.leave();
    }
  }

  @Override
  public void shutdownInput() {
    in.shutDown = true;
    wake();
  }

  @Override
  public void shutdownOutput() {
    out.shutDown();
  }

  @Override
  public long id() {
    return connection.id;
  }

  @Override
  public Address peer() {
    return connection.peer;
  }

  @Override
  public long peerUid() {
    return connection.peerUid;
  }

  @Override
  public boolean isOpen() {
    return !closed;
  }

  @Override
  public void abort() {
    closeWithin(0);
  }

  @Override
  public void startClose() {
    closeWithin(lingerNanos);
  }

  @Override
  public void close() {
    startClose();
    awaitDelivery(monitor.now() + RingEndpoint.CLOSE_NANOS);
  }

  @Override
  public void disconnect(Duration timeout) {
    long deadline = monitor.after(timeout);
    startClose();
    if (!monitor.await(connection.ended, deadline)) {
      throw Thread.currentThread().isInterrupted()
          ? Checks.interrupted()
          : new Failure(ErrorCode.TIMED_OUT, "the peer has yet to take the last bytes")
              .about(this)
              .exception();
    }
    Failure end = connection.ended.get().failure();
    if (end.code() != ErrorCode.DISCONNECTED) {
      throw end.exception();
    }
  }

  @Override
  public String toString() {
    return connection.toString();
  }

  /** It does not wait for a peer that has stopped reading: the daemon does that. */
  void awaitDelivery(long deadline) {
    if (!out.heldUp) {
      monitor.await(connection.ended, deadline);
    }
  }

  /** Why nothing more will cross, or null. */
  @Nullable Failure failure() {
    return failure;
  }

  /** Ends it for the peer's deed. Returns what to throw. */
  ProxyException onViolation(String deed) {
    Failure why = new Failure(ErrorCode.PROTOCOL_ERROR, "the peer " + deed).about(this);
    monitor.run(() -> refuse(why));
    return why.exception();
  }

  /** Under the lock, as are the next two. */
  void onEstablished(CmMessage answer) {
    connection.onEstablished(answer); // Whoever finds it open can ask for the peer's user.
    out.open(peers);
    in.open(peers);
    wake();
  }

  void onPeersMemory(int descriptor, int bytes) {
    try {
      if (descriptor == UnixTransfer.NO_DESCRIPTOR) {
        throw new IOException("no descriptor came: check this program's limit on open files");
      }
      Memory memory = keep(SealedMemory.view(descriptor, bytes));
      if (bytes == ByteRing.STREAM_BYTES) {
        peers = memory;
      } else {
        in.offer(ByteRing.grown(memory));
      }
    } catch (IOException thrown) {
      refuse(
          new Failure(
                  ErrorCode.NO_RESOURCES, "cannot map the peer's memory: " + thrown.getMessage())
              .about(this));
    }
  }

  /** Has the daemon take on a larger ring. If it refuses, the memory is gone. */
  Outcome<ByteBuffer> enlarge(int direction, SealedMemory.Created created) {
    ByteBuffer request = Mix.message(MixOp.STREAM_GROW, direction);
    MixStream.QP_ID.put(request, connection.queuePair());
    MixStream.SIZE.put(request, created.memory().size());
    keep(created.memory());
    return adapter.mappings.pass(created, () -> request);
  }

  /** For a ring that is no longer used. A first one lies beside the headers, and stays. */
  void drop(ByteRing ring) {
    synchronized (memories) {
      if (ring.growth > 0 && memories.remove(ring.memory)) {
        SealedMemory.retire(ring.memory);
      }
    }
  }

  /** A thread in a call keeps the memory, so that it never reads the zeros that replace it. */
  void retireIfUnused() {
    synchronized (memories) {
      if (closed && !in.isInUse() && !out.isInUse()) {
        memories.forEach(SealedMemory::retire);
        memories.clear();
      }
    }
  }

  void wake() {
    in.header.wake();
    out.header.wake();
    Runnable told = onNews;
    if (told != null) {
      told.run();
    }
  }

  private Memory keep(Memory memory) {
    synchronized (memories) {
      memories.add(memory);
    }
    retireIfUnused();
    return memory;
  }

  private void refuse(Failure why) {
    if (refusal == null) {
      failure = why;
      refusal = why;
    }
    connection.abort(why);
    wake();
  }

  private void closeWithin(long nanos) {
    monitor.run(
        () -> {
          if (!closed || nanos == 0) {
            failure = CLOSED;
            refusal = CLOSED;
            closed = true;
            // A connect is given up, but a peer whose own has returned is owed an orderly end.
            connection.askToEnd(out.isOpened() || connection.accepted ? nanos : 0);
            wake();
            freeIfDone();
          }
        });
    retireIfUnused();
  }

  private void freeIfDone() {
    if (closed && connection.ended.isKnown()) {
      connection.pair.free();
    }
  }

  private int read(ByteBuffer target, long nanos) {
    if (target.isReadOnly()) {
      throw new ReadOnlyBufferException();
    }
    if (!in.enter(nanos)) {
      return 0;
    }
    try {
      if (!target.hasRemaining() || !in.await(1)) {
        return 0;
      }
      int count = in.shutDown ? 0 : Math.min(in.available(), target.remaining());
      in.copy(0, target, target.position(), count);
      in.consume(count);
      target.position(target.position() + count);
      return count == 0 ? in.requireOrderlyEnd() : count;
    } finally {
      in.leave();
    }
  }

  private int write(ByteBuffer source, long nanos) {
    if (!out.enter(nanos)) {
      return 0;
    }
    try {
      int start = source.position();
      out.requireWritable();
      while (source.hasRemaining() && out.await(1, source.remaining())) {
        out.putSome(source);
        out.publish();
      }
      return source.position() - start;
    } finally {
      out.leave();
    }
  }

  private void requireOpenChannel() throws ClosedChannelException {
    if (closed) {
      throw new ClosedChannelException();
    }
  }

  private IOException asChannels(ProxyException thrown) {
    if (thrown.code() == ErrorCode.INTERRUPTED) {
      startClose();
      return new ClosedByInterruptException();
    } else if (thrown.code() == ErrorCode.CLOSED) {
      return closed ? new AsynchronousCloseException() : new ClosedChannelException();
    }
    return thrown.asIoException();
  }
}
