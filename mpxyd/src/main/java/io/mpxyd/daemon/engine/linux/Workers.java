package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.daemon.client.ClientSocket;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The threads for what could stall the engine: mapping, unmapping, and closing what clients sent.
 */
public final class Workers implements AutoCloseable {
  private static final int THREADS = 8;

  /** Well below the kernel's default of 65530 mappings, which the JVM needs its share of. */
  private static final int MAX_MAPPINGS = 50_000;

  private final Executor engine;
  private final ExecutorService mappers = pool("mpxyd-mapper");

  /** Apart, because closing a socket that a client has set to linger blocks for that long. */
  private final ExecutorService closers = pool("mpxyd-closer");

  private final AtomicInteger mappings = new AtomicInteger();

  public Workers(Executor engine) {
    this.engine = engine;
  }

  /** Takes over the descriptor. */
  void map(int fd, long size, ClientSocket.Mapping outcome) {
    mappers.execute(
        () -> {
          try {
            if (mappings.incrementAndGet() > MAX_MAPPINGS) {
              throw new IOException("its clients already have " + MAX_MAPPINGS + " regions");
            }
            Memory memory = SealedMemory.adopt(fd, size);
            tellEngine(() -> outcome.onMapped(memory), () -> unmap(memory));
          } catch (IOException failure) {
            mappings.decrementAndGet();
            tellEngine(() -> outcome.onRefused(String.valueOf(failure.getMessage())), () -> {});
          } finally {
            close(fd);
          }
        });
  }

  void unmap(Memory memory) {
    run(
        mappers,
        () -> {
          SealedMemory.unmap(memory);
          mappings.decrementAndGet();
        });
  }

  void close(int fd) {
    run(closers, () -> C.close(fd));
  }

  /** What has been queued is still done. */
  @Override
  public void close() {
    mappers.shutdown();
    closers.shutdown();
  }

  private void tellEngine(Runnable message, Runnable ifStopped) {
    try {
      engine.execute(message);
    } catch (RejectedExecutionException stopped) {
      ifStopped.run();
    }
  }

  private static void run(Executor pool, Runnable task) {
    try {
      pool.execute(task);
    } catch (RejectedExecutionException stopped) {
      task.run();
    }
  }

  private static ExecutorService pool(String name) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            THREADS,
            THREADS,
            10,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            task -> {
              Thread thread = new Thread(task, name);
              thread.setDaemon(true);
              return thread;
            });
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
