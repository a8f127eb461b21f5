package io.mpxyd.netty;

import io.mpxyd.provider.ByteStream;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.ListenOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.netty.channel.AbstractServerChannel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Listens on a port of the daemon, given as an {@link InetSocketAddress}. At a loopback address it
 * takes only that daemon's own clients. It has one thread, which waits for requests.
 */
public final class ProxyServerChannel extends AbstractServerChannel {
  private final Options options = new Options(this, () -> {});
  private final Semaphore wanted = new Semaphore(0);
  private volatile boolean open = true;
  private volatile @Nullable InetSocketAddress address;
  private @Nullable Listener listener;

  @Override
  public ChannelConfig config() {
    return options;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public boolean isActive() {
    return open && address != null;
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return loop instanceof Loop;
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    return address;
  }

  @Override
  protected void doRegister(ChannelPromise promise) {
    ((Loop) eventLoop()).channels.add(this);
    promise.trySuccess();
  }

  @Override
  protected void doDeregister() {
    ((Loop) eventLoop()).channels.remove(this);
  }

  @Override
  protected void doBind(SocketAddress local) throws IOException {
    InetSocketAddress asked = (InetSocketAddress) local;
    ListenOptions plain =
        ListenOptions.defaults()
            .backlog(Math.max(1, Math.min(options.getOption(ChannelOption.SO_BACKLOG), 65535)));
    boolean loopback = !asked.isUnresolved() && asked.getAddress().isLoopbackAddress();
    try {
      Listener bound =
          ((Loop) eventLoop())
              .adapter.listen(asked.getPort(), loopback ? plain.localOnly() : plain);
      listener = bound;
      address = new InetSocketAddress(asked.getAddress(), bound.address().port());
      Thread thread = new Thread(() -> awaitRequests(bound), "mpxyd-netty-listener");
      thread.setDaemon(true);
      thread.start();
    } catch (ProxyException failure) {
      throw failure.asIoException();
    }
  }

  @Override
  protected void doBeginRead() {
    wanted.drainPermits();
    wanted.release();
  }

  @Override
  protected void doClose() {
    open = false;
    if (listener != null) {
      listener.close();
    }
    wanted.release();
  }

  private void awaitRequests(Listener bound) {
    try {
      try {
        while (true) {
          wanted.acquireUninterruptibly();
          ConnectionRequest request =
              bound.awaitRequest(ChronoUnit.FOREVER.getDuration()).orElseThrow();
          eventLoop().execute(() -> accept(request));
        }
      } catch (ProxyException failure) {
        eventLoop().execute(() -> onLost(failure));
      }
    } catch (RejectedExecutionException shutDown) {
      // The loop has closed this channel.
    }
  }

  private void accept(ConnectionRequest request) {
    if (!open) {
      return;
    }
    try {
      pipeline().fireChannelRead(new ProxyChannel(this, ByteStream.startAccept(request)));
    } catch (ProxyException failure) {
      request.reject(new byte[0]);
      pipeline().fireExceptionCaught(failure.asIoException());
    }
    pipeline().fireChannelReadComplete();
  }

  private void onLost(ProxyException failure) {
    if (open) {
      pipeline().fireExceptionCaught(failure.asIoException());
      unsafe().close(voidPromise());
    }
  }
}
