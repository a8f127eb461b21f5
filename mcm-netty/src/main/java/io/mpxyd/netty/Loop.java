package io.mpxyd.netty;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.StreamSelector;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SingleThreadEventLoop;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;

/** One thread, which serves its channels' streams and its tasks in turn. */
final class Loop extends SingleThreadEventLoop {
  private static final long TASK_NANOS = 1_000_000;

  final Adapter adapter;
  final StreamSelector selector;
  final Set<Channel> channels = new HashSet<>();

  Loop(EventLoopGroup group, Executor executor, Adapter adapter) {
    super(group, executor, false);
    this.adapter = adapter;
    selector = StreamSelector.open(adapter);
  }

  @Override
  protected void run() {
    do {
      boolean busy = hasTasks() || isShuttingDown();
      selector.select(busy ? Duration.ZERO : Duration.ofNanos(delayNanos(System.nanoTime())));
      Thread.interrupted(); // A handler's would end every select.
      runAllTasks(TASK_NANOS);
      if (isShuttingDown()) {
        List.copyOf(channels).forEach(each -> each.unsafe().close(each.voidPromise()));
      }
    } while (!(isShuttingDown() && confirmShutdown()));
  }

  @Override
  protected void wakeup(boolean inEventLoop) {
    if (!inEventLoop) {
      selector.wakeup();
    }
  }

  @Override
  protected void cleanup() {
    selector.close();
  }
}
