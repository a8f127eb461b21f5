package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.daemon.client.ClientSocket;
import io.mpxyd.daemon.memory.Descriptor;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The threads for what could stall the engine: mapping, unmapping, and closing what clients sent.
 */
public final class Workers implements AutoCloseable {
  /** While this many that a user has passed are still open, that user's sockets are not read. */
  static final int MAX_HELD_DESCRIPTORS = 128;

  private static final String NO_THREAD =
      "it can start no more threads: raise its limit on tasks (TasksMax, ulimit -u or the"
          + " container's pids limit), or give it more memory";

  private static final class Held {
    final Set<Runnable> waiters = new LinkedHashSet<>();
    int descriptors;
  }

  /** A memfd that has been checked. Closing it can free many pages. */
  final class Kept implements Descriptor {
    final int fd;
    private final int uid;

    private Kept(int uid, int fd) {
      this.uid = uid;
      this.fd = fd;
    }

    @Override
    public void close() {
      closers.run(uid, () -> C.close(fd));
    }
  }

  private final Executor engine;
  private final int maxMappings;
  private final UserThreads mappers = new UserThreads("mpxyd-mapper");

  /** Apart, because closing a socket that a client has set to linger blocks for that long. */
  private final UserThreads closers = new UserThreads("mpxyd-closer");

  private final SocketCloser sockets = new SocketCloser();
  private final AtomicInteger mappings = new AtomicInteger();

  /** By user. Only the engine touches it. */
  private final Map<Integer, Held> held = new HashMap<>();

  public Workers(Executor engine) {
    this(engine, ProcessLimits.mappings());
  }

  Workers(Executor engine, int maxMappings) {
    this.engine = engine;
    this.maxMappings = maxMappings;
  }

  /** Counts a descriptor that the user has passed, until it has been mapped or discarded. */
  void hold(int uid) {
    held.computeIfAbsent(uid, unused -> new Held()).descriptors++;
  }

  /** Takes over a held descriptor. */
  void map(int uid, int fd, long size, boolean keep, ClientSocket.Mapping outcome) {
    if (!mappers.tryRun(uid, () -> mapNow(uid, fd, size, keep, outcome))) {
      tellEngine(() -> outcome.onRefused(NO_THREAD), () -> {});
      discard(uid, fd);
    }
  }

  private void mapNow(int uid, int fd, long size, boolean keep, ClientSocket.Mapping outcome) {
    boolean kept = false;
    try {
      countMapping();
      Memory memory = SealedMemory.adopt(fd, size);
      if (keep) {
        kept = true;
        tellEngine(
            () -> {
              onClosed(uid); // From here on its client's account has it.
              outcome.onKept(new Kept(uid, fd));
            },
            () -> C.close(fd));
      }
      tellEngine(() -> outcome.onMapped(memory), () -> unmap(uid, memory));
    } catch (IOException | OutOfMemoryError failure) {
      mappings.decrementAndGet();
      tellEngine(() -> outcome.onRefused(String.valueOf(failure.getMessage())), () -> {});
    } finally {
      if (!kept) {
        discard(uid, fd);
      }
    }
  }

  /** Runs on the engine: no page is touched, so it is quick. */
  Memory allocate(int size) throws IOException {
    try {
      countMapping();
      return SealedMemory.mapPrivate(size);
    } catch (IOException failure) {
      mappings.decrementAndGet();
      throw failure;
    }
  }

  /** The budget has its regions back at once, and this only when they have been unmapped. */
  private void countMapping() throws IOException {
    if (mappings.incrementAndGet() > maxMappings) {
      throw new IOException(
          "its clients already have %d regions: use fewer, or raise vm.max_map_count and restart it"
              .formatted(maxMappings));
    }
  }

  void unmap(int uid, Memory memory) {
    mappers.run(
        uid,
        () -> {
          SealedMemory.unmap(memory);
          mappings.decrementAndGet();
        });
  }

  /** Closes a held descriptor. */
  void discard(int uid, int fd) {
    closers.run(
        uid,
        () -> {
          C.close(fd);
          tellEngine(() -> onClosed(uid), () -> {});
        });
  }

  /** Closes a client's socket, in which descriptors may lie unread. */
  void closeSocket(int uid, int fd) {
    sockets.close(uid, fd);
  }

  /** Whether the user's sockets must not be read now. If so, resume runs once they may be. */
  boolean isClogged(int uid, Runnable resume) {
    Held user = held.get(uid);
    if (user == null || user.descriptors < MAX_HELD_DESCRIPTORS) {
      return false;
    }
    user.waiters.add(resume);
    return true;
  }

  void stopWaiting(int uid, Runnable resume) {
    Held user = held.get(uid);
    if (user != null) {
      user.waiters.remove(resume);
    }
  }

  /** What has been queued is still done. */
  @Override
  public void close() {
    mappers.shutDown();
    closers.shutDown();
    sockets.shutDown();
  }

  private void onClosed(int uid) {
    Held user = Objects.requireNonNull(held.get(uid));
    if (--user.descriptors == 0) {
      held.remove(uid);
    }
    if (user.descriptors < MAX_HELD_DESCRIPTORS / 2) {
      user.waiters.forEach(Runnable::run);
      user.waiters.clear();
    }
  }

  private void tellEngine(Runnable message, Runnable ifStopped) {
    try {
      engine.execute(message);
    } catch (RejectedExecutionException stopped) {
      ifStopped.run();
    }
  }
}
