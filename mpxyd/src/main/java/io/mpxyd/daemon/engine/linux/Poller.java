package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.Errno;
import io.mpxyd.channel.EventFd;
import io.mpxyd.channel.NativeStruct;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** The engine's one epoll, and the queue by which other threads reach it. */
public final class Poller implements Executor, AutoCloseable {
  public static final int IN = 1;
  static final int OUT = 4;
  static final int ERROR_OR_HANGUP = 8 | 16;
  static final int EDGE = 1 << 31;

  private static final int CLOEXEC = 0x80000;
  private static final int ADD = 1;
  private static final int DELETE = 2;
  private static final int MODIFY = 3;
  private static final int MAX_EVENTS = 64;

  /** struct epoll_event is packed on x86-64 only. */
  private static final int DATA_AT = System.getProperty("os.arch").equals("amd64") ? 4 : 8;

  private static final int EVENT_BYTES = DATA_AT + Long.BYTES;

  /** While only one link is busy it is read directly, and epoll is asked every so many turns. */
  private static final int DIRECT_TURNS = 8;

  private static final int CALM_TURNS = 64;

  private final int epoll;
  private final int wakeUp;
  private final NativeStruct events = new NativeStruct(MAX_EVENTS * EVENT_BYTES);
  private final ConcurrentLinkedQueue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private @Nullable IntConsumer[] handlers = new IntConsumer[64];
  private @Nullable TcpStream busyStream;
  private int turnsUntilDirect;
  private int directTurnsLeft;
  private Consumer<RuntimeException> guard =
      fault -> {
        throw fault;
      };
  private boolean active;
  private boolean closed;

  public Poller() throws IOException {
    epoll = Errno.check(C.epoll_create1(CLOEXEC), "epoll_create1");
    wakeUp = EventFd.create();
    add(wakeUp, IN | EDGE, unused -> runTasks());
  }

  /** From now on a fault in a handler or a task goes there, and the others still run. */
  public void guardWith(Consumer<RuntimeException> onFault) {
    guard = onFault;
  }

  /** Runs the task on the engine thread. Any thread may call this. */
  @Override
  public synchronized void execute(Runnable task) {
    if (closed) {
      throw new RejectedExecutionException("the daemon has stopped");
    }
    tasks.add(task);
    EventFd.ring(wakeUp);
  }

  /** Handles what is ready now. Returns whether anything was. */
  public boolean poll() {
    if (busyStream == null || turnsUntilDirect > 0 || directTurnsLeft == 0) {
      return dispatch(await(0));
    }
    directTurnsLeft--;
    active = false;
    busyStream.accept(IN);
    return active;
  }

  /** Waits for events, and returns how many to {@link #dispatch}. */
  public int await(int timeoutMs) {
    return Math.max(0, C.epoll_wait(epoll, events.address, MAX_EVENTS, timeoutMs));
  }

  public boolean dispatch(int count) {
    directTurnsLeft = DIRECT_TURNS;
    turnsUntilDirect = Math.max(0, turnsUntilDirect - 1);
    for (int i = 0; i < count; i++) {
      // A handler can remove a later one of this batch. A spurious call is harmless to all of them.
      IntConsumer handler = handlers[events.bytes.getInt(i * EVENT_BYTES + DATA_AT)];
      if (handler != null) {
        if (!handler.equals(busyStream)) {
          turnsUntilDirect = CALM_TURNS;
        }
        try {
          handler.accept(events.bytes.getInt(i * EVENT_BYTES));
        } catch (RuntimeException fault) {
          guard.accept(fault);
        }
      }
    }
    return count > 0;
  }

  /** Runs the last tasks, and takes no more. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    runTasks();
    C.close(wakeUp);
    C.close(epoll);
  }

  /** The handler is given the events that are ready. */
  public void add(int fd, int interest, IntConsumer handler) throws IOException {
    Errno.check(control(ADD, fd, interest), "epoll_ctl");
    if (fd >= handlers.length) {
      handlers = Arrays.copyOf(handlers, 2 * fd);
    }
    handlers[fd] = handler;
  }

  /**
   * Changing a watched descriptor allocates nothing, and so cannot fail. A mover may do it too: the
   * count is only a hint.
   */
  void modify(int fd, int interest) {
    control(MODIFY, fd, interest);
    turnsUntilDirect = CALM_TURNS;
  }

  /** Must precede close: while a client holds a copy of the descriptor, its events go on. */
  public void remove(int fd) {
    control(DELETE, fd, 0);
    if (Objects.equals(handlers[fd], busyStream)) {
      busyStream = null;
    }
    handlers[fd] = null;
  }

  int descriptor() {
    return epoll;
  }

  void onBytesRead(TcpStream stream) {
    active = true;
    busyStream = stream;
  }

  private int control(int operation, int fd, int interest) {
    NativeStruct event = NativeStruct.scratch();
    event.bytes.putInt(0, interest).putLong(DATA_AT, fd);
    return C.epoll_ctl(epoll, operation, fd, event.address);
  }

  private void runTasks() {
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      try {
        task.run();
      } catch (RuntimeException fault) {
        guard.accept(fault);
      }
    }
  }
}
