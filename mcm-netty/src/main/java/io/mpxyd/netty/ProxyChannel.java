package io.mpxyd.netty;

import io.mpxyd.provider.ByteStream;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.ProxyException;
import io.netty.buffer.ByteBuf;
import io.netty.channel.AbstractChannel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.DuplexChannel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A {@link ByteStream}. It connects to an {@link InetSocketAddress}: a host, and its daemon's port.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Promises carry the outcomes.
public final class ProxyChannel extends AbstractChannel implements DuplexChannel {
  private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);
  private static final Duration LONGEST_CONNECT = Duration.ofDays(1);

  /**
   * A turn reads about what its handlers take this long for. Were it to read all, requests would
   * gather into one batch, and the two ends would work in turn and not at once.
   */
  private static final long TURN_NANOS = 100_000;

  private static final int LEAST_TURN_BYTES = 1 << 10;
  private static final int MOST_TURN_BYTES = 1 << 20;
  private static final int WRITES_A_TURN = 1024;

  private final Options options = new Options(this, this::onAutoReadCleared);
  private final Runnable onReady = this::serve;
  private volatile @Nullable ByteStream stream;
  private volatile @Nullable SocketAddress peer;
  private volatile boolean open = true;
  private volatile boolean inputIsShut;
  private volatile boolean outputIsShut;

  // These are the loop's.
  private @Nullable ChannelPromise connecting;
  private int turnBytes = 64 * LEAST_TURN_BYTES;
  private boolean reading;
  private boolean blocked;
  private boolean watchedForReading;
  private boolean watchedForWriting;

  /** One that is yet to connect. */
  public ProxyChannel() {
    super(null);
  }

  ProxyChannel(Channel server, ByteStream accepted) {
    super(server);
    stream = accepted;
    peer = accepted.peer().toSocketAddress();
  }

  /** See {@link ByteStream#peerUid}. Only once it is active. */
  public long peerUid() {
    return stream().peerUid();
  }

  @Override
  public ChannelConfig config() {
    return options;
  }

  @Override
  public ChannelMetadata metadata() {
    return METADATA;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public boolean isActive() {
    return open && peer != null;
  }

  @Override
  public boolean isInputShutdown() {
    return inputIsShut || !isActive();
  }

  @Override
  public boolean isOutputShutdown() {
    return outputIsShut || !isActive();
  }

  @Override
  public boolean isShutdown() {
    return isInputShutdown() && isOutputShutdown();
  }

  @Override
  public ChannelFuture shutdownInput() {
    return shutdownInput(newPromise());
  }

  @Override
  public ChannelFuture shutdownInput(ChannelPromise promise) {
    ByteStream connected = stream;
    if (connected == null) {
      return promise.setFailure(new ClosedChannelException());
    }
    connected.shutdownInput();
    return promise.setSuccess();
  }

  @Override
  public ChannelFuture shutdownOutput() {
    return shutdownOutput(newPromise());
  }

  @Override
  public ChannelFuture shutdownOutput(ChannelPromise promise) {
    eventLoop().execute(() -> ((Calls) unsafe()).shutdownOutput(promise));
    return promise;
  }

  @Override
  public ChannelFuture shutdown() {
    return shutdown(newPromise());
  }

  @Override
  public ChannelFuture shutdown(ChannelPromise promise) {
    shutdownInput();
    return shutdownOutput(promise);
  }

  @Override
  protected AbstractUnsafe newUnsafe() {
    return new Calls();
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return loop instanceof Loop;
  }

  @Override
  protected SocketAddress localAddress0() {
    return parent() != null ? parent().localAddress() : new InetSocketAddress(0);
  }

  @Override
  protected @Nullable SocketAddress remoteAddress0() {
    return peer;
  }

  @Override
  protected void doRegister(ChannelPromise promise) {
    loop().channels.add(this);
    promise.trySuccess();
  }

  @Override
  protected void doDeregister() {
    loop().channels.remove(this);
    watch(false, false);
  }

  /** The daemon chooses where a connection comes from. */
  @Override
  protected void doBind(SocketAddress local) {}

  @Override
  protected void doDisconnect() {
    doClose();
  }

  @Override
  protected void doClose() {
    open = false;
    if (connecting != null) {
      connecting.tryFailure(new ClosedChannelException());
    }
    watch(false, false);
    if (stream != null) {
      stream().startClose();
    }
  }

  @Override
  protected void doShutdownOutput() {
    outputIsShut = true;
    blocked = false;
    rewatch();
    stream().shutdownOutput();
  }

  @Override
  protected void doBeginRead() {
    reading = true;
    rewatch();
  }

  @Override
  protected Object filterOutboundMessage(Object message) {
    if (message instanceof ByteBuf bytes) {
      return bytes.duplicate(); // One that is written twice would share its NIO buffer's position.
    }
    throw new UnsupportedOperationException(
        "a ProxyChannel writes only ByteBufs, and no " + message.getClass().getName());
  }

  @Override
  protected void doWrite(ChannelOutboundBuffer pending) throws IOException {
    ByteBuffer[] buffers = pending.nioBuffers(WRITES_A_TURN, Integer.MAX_VALUE);
    try {
      pending.removeBytes(stream().writeNow(buffers, pending.nioBufferCount()));
    } catch (ProxyException failure) {
      // A failed write closes the channel, which would lose what the peer sent before it closed.
      boolean unread = options.isAutoRead() && !inputIsShut && stream().available() > 0;
      if (failure.code() != ErrorCode.DISCONNECTED || !unread) {
        throw failure.asIoException();
      }
      pending.removeBytes(pending.nioBufferSize());
    }
    blocked = open && !outputIsShut && !pending.isEmpty();
    rewatch();
  }

  /** A failure, such as a lack of memory, costs this channel and not its loop. */
  private void serve() {
    try {
      onReady();
    } catch (RuntimeException | Error failure) {
      pipeline().fireExceptionCaught(failure);
      unsafe().close(voidPromise());
    }
  }

  private void onReady() {
    if (connecting != null) {
      ((Calls) unsafe()).finishConnect(connecting);
      return;
    }
    if (watchedForReading) {
      receive();
    }
    if (blocked && open) {
      blocked = false;
      ((Calls) unsafe()).flush0();
    }
    rewatch();
  }

  @SuppressWarnings("deprecation") // Netty's transports have no other way to a Handle.
  private void receive() {
    RecvByteBufAllocator.Handle sizes = unsafe().recvBufAllocHandle();
    sizes.reset(options);
    long start = System.nanoTime();
    int left = turnBytes;
    int count = 0;
    ProxyException failure = null;
    do {
      ByteBuf bytes = sizes.allocate(alloc());
      int most = Math.min(left, bytes.writableBytes());
      sizes.attemptedBytesRead(bytes.writableBytes());
      try {
        count = stream().read(bytes.internalNioBuffer(0, most), Duration.ZERO);
      } catch (ProxyException lost) {
        failure = lost;
      }
      if (failure != null || count <= 0) {
        bytes.release();
        break;
      }
      left -= count;
      sizes.lastBytesRead(count);
      sizes.incMessagesRead(1);
      reading = false;
      pipeline().fireChannelRead(bytes.writerIndex(count));
    } while (open && left > 0 && sizes.continueReading());
    if (sizes.lastBytesRead() > 0 || count != 0) {
      sizes.readComplete();
      pipeline().fireChannelReadComplete();
    }
    if (System.nanoTime() - start > TURN_NANOS) {
      turnBytes = Math.max(LEAST_TURN_BYTES, turnBytes - turnBytes / 4);
    } else if (left == 0) {
      turnBytes = Math.min(MOST_TURN_BYTES, turnBytes + turnBytes / 4);
    }
    if (open && (failure != null || count < 0)) {
      onEndOfInput(failure);
    }
  }

  private void onEndOfInput(@Nullable ProxyException failure) {
    inputIsShut = true;
    if (failure != null) {
      pipeline().fireExceptionCaught(failure.asIoException());
    }
    if (failure == null && options.getOption(ChannelOption.ALLOW_HALF_CLOSURE)) {
      pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
      pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
    } else {
      unsafe().close(voidPromise());
    }
  }

  private void onAutoReadCleared() {
    if (!isRegistered()) {
      return;
    } else if (eventLoop().inEventLoop()) {
      reading = false;
      rewatch();
    } else {
      eventLoop().execute(this::onAutoReadClearedElsewhere);
    }
  }

  private void onAutoReadClearedElsewhere() {
    if (!options.isAutoRead()) {
      onAutoReadCleared();
    }
  }

  private void rewatch() {
    watch(isActive() && reading && !inputIsShut, open && (blocked || connecting != null));
  }

  private void watch(boolean forReading, boolean forWriting) {
    if (forReading != watchedForReading || forWriting != watchedForWriting) {
      watchedForReading = forReading;
      watchedForWriting = forWriting;
      loop().selector.watch(stream(), forReading, forWriting, onReady);
    }
  }

  private Loop loop() {
    return (Loop) eventLoop();
  }

  private ByteStream stream() {
    return Objects.requireNonNull(stream);
  }

  private final class Calls extends AbstractUnsafe {
    private @Nullable SocketAddress dialled;

    @Override
    public void connect(SocketAddress remote, SocketAddress local, ChannelPromise promise) {
      if (promise.isDone() || !ensureOpen(promise)) {
        return;
      }
      if (stream != null) {
        promise.tryFailure(new AlreadyConnectedException());
        return;
      }
      try {
        stream =
            ByteStream.startConnect(loop().adapter, (InetSocketAddress) remote, LONGEST_CONNECT);
      } catch (ProxyException failure) {
        failConnect(promise, failure.asIoException());
        return;
      } catch (ClassCastException otherKind) {
        failConnect(promise, new UnsupportedAddressTypeException());
        return;
      }
      dialled = remote;
      connecting = promise;
      rewatch();
      int timeoutMs = options.getConnectTimeoutMillis();
      Runnable giveUp =
          () ->
              failConnect(promise, new ConnectTimeoutException("connection timed out: " + remote));
      Future<?> deadline =
          timeoutMs == 0 ? null : eventLoop().schedule(giveUp, timeoutMs, TimeUnit.MILLISECONDS);
      promise.addListener(
          done -> {
            if (deadline != null) {
              deadline.cancel(false);
            }
            if (done.isCancelled()) {
              close(voidPromise());
            }
          });
    }

    @Override
    protected void flush0() {
      if (!blocked) {
        super.flush0();
      }
    }

    void finishConnect(ChannelPromise promise) {
      try {
        stream().finishConnect(Duration.ZERO);
      } catch (ProxyException failure) {
        failConnect(promise, failure.asIoException());
        return;
      }
      connecting = null;
      peer = dialled;
      promise.trySuccess();
      pipeline().fireChannelActive();
      rewatch();
    }

    private void failConnect(ChannelPromise promise, Exception cause) {
      if (promise.tryFailure(cause)) {
        close(voidPromise());
      }
    }
  }
}
