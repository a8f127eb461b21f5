package io.mpxyd.netty;

import io.mpxyd.provider.Adapter;
import io.netty.channel.EventLoop;
import io.netty.channel.MultithreadEventLoopGroup;
import java.util.concurrent.Executor;

/**
 * The event loops for {@link ProxyChannel}s and {@link ProxyServerChannel}s. A server's two groups
 * must have one adapter, which is to be closed after them.
 */
public final class ProxyEventLoopGroup extends MultithreadEventLoopGroup {
  /** With so many threads, or with 0 Netty's default number. */
  public ProxyEventLoopGroup(Adapter adapter, int threads) {
    super(threads, (Executor) null, adapter);
  }

  @Override
  protected EventLoop newChild(Executor executor, Object... arguments) {
    return new Loop(this, executor, (Adapter) arguments[0]);
  }
}
