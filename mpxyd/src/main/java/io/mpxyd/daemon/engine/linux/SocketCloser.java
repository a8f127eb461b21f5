package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;

import java.util.HashSet;
import java.util.Set;

/**
 * Closes clients' sockets. One can hold, unread, another that is set to linger, and closing it then
 * blocks. As we cannot refuse to accept, each further socket ends such waits with a signal, so that
 * no queue of open descriptors builds up behind them.
 */
final class SocketCloser {
  private static final boolean X86 = System.getProperty("os.arch").equals("amd64");
  private static final long SYS_GETTID = X86 ? 186 : 178;
  private static final long SYS_TKILL = X86 ? 200 : 130;

  /** The JVM catches it, and does nothing. */
  private static final int SIGPIPE = 13;

  private final UserThreads threads = new UserThreads("mpxyd-socket-closer");
  private final Set<Long> closing = new HashSet<>();

  void close(int uid, int fd) {
    synchronized (closing) {
      closing.forEach(thread -> C.syscall(SYS_TKILL, thread, SIGPIPE, 0, 0));
    }
    threads.run(uid, () -> closeNow(fd));
  }

  void shutDown() {
    threads.shutDown();
  }

  private void closeNow(int fd) {
    long thread = C.syscall(SYS_GETTID, 0, 0, 0, 0);
    synchronized (closing) {
      closing.add(thread);
    }
    C.close(fd);
    synchronized (closing) {
      closing.remove(thread);
    }
  }
}
