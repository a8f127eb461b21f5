package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.Errno;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Binds the engine to a core, and keeps off it the threads that would inherit that binding. */
public final class Affinity {
  private static final int MASK_BYTES = 1024;

  /** The cores of a bound thread from before it was bound, for the threads that it starts. */
  private static final ThreadLocal<long @Nullable []> BEFORE = new ThreadLocal<>();

  private Affinity() {}

  /** Binds the calling thread. */
  public static void bindTo(int cpu) throws IOException {
    long[] before = new long[MASK_BYTES / Long.BYTES];
    Errno.check(C.sched_getaffinity(0, MASK_BYTES, before), "sched_getaffinity");
    long[] mask = new long[before.length];
    mask[cpu / Long.SIZE] = 1L << cpu;
    Errno.check(C.sched_setaffinity(0, MASK_BYTES, mask), "sched_setaffinity");
    BEFORE.set(before);
  }

  /**
   * A thread, not yet started, that neither shares the caller's binding nor keeps the JVM alive.
   */
  public static Thread helper(String name, Runnable task) {
    long[] cores = BEFORE.get();
    Thread thread =
        new Thread(
            () -> {
              if (cores != null) {
                C.sched_setaffinity(0, MASK_BYTES, cores);
              }
              task.run();
            },
            name);
    thread.setDaemon(true);
    return thread;
  }
}
