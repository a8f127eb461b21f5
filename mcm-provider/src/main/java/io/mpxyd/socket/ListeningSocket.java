package io.mpxyd.socket;

import io.mpxyd.provider.ByteStream;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.ListenOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketImpl;
import java.net.SocketTimeoutException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * What lies inside a {@link java.net.ServerSocket}. Programs count on a connect that returns before
 * the accept is called, so a thread accepts ahead, as far as the backlog.
 */
final class ListeningSocket extends BaseSocket {
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private final Queue<ByteStream> waiting = new ArrayDeque<>();
  private @Nullable Listener listener;
  private @Nullable ProxyException lost;
  private InetAddress own = InetAddress.getLoopbackAddress();

  ListeningSocket(Attachment attachment) {
    super(attachment);
  }

  @Override
  protected void bind(InetAddress host, int wantedPort) throws IOException {
    super.bind(host, wantedPort);
    address = host;
  }

  @Override
  protected void listen(int backlog) throws IOException {
    ListenOptions plain = ListenOptions.defaults();
    ListenOptions options = address.isLoopbackAddress() ? plain.localOnly() : plain;
    boolean interrupted = Thread.interrupted();
    try {
      Listener open = attachment.make(adapter -> adapter.listen(localport, options));
      listener = open;
      localport = open.address().port();
      own = open.address().toSocketAddress().getAddress();
      Thread thread = new Thread(() -> acceptAhead(open, backlog), "mpxyd-backlog");
      thread.setDaemon(true);
      thread.start();
    } catch (ProxyException failure) {
      throw failure.asIoException();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  protected void accept(SocketImpl accepted) throws IOException {
    long nanos = Math.min(TimeUnit.NANOSECONDS.convert(timeout), Long.MAX_VALUE / 2);
    long start = System.nanoTime();
    boolean interrupted = false;
    lock.lock();
    try {
      while (waiting.isEmpty()) {
        long left = nanos - (System.nanoTime() - start);
        if (closed) {
          throw closedException();
        } else if (lost != null) {
          throw lost.asIoException();
        } else if (left <= 0) {
          throw new SocketTimeoutException("Accept timed out");
        }
        try {
          changed.awaitNanos(left);
        } catch (InterruptedException interrupt) {
          onInterrupt();
          interrupted = true;
        }
      }
      changed.signalAll();
      ((StreamSocket) accepted).onAccepted(waiting.remove(), own, localport);
    } finally {
      lock.unlock();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  protected void close() {
    lock.lock();
    try {
      closed = true;
      waiting.forEach(ByteStream::abort);
      waiting.clear();
      changed.signalAll();
    } finally {
      lock.unlock();
    }
    if (listener != null) {
      listener.close();
    }
  }

  private void acceptAhead(Listener open, int backlog) {
    try {
      while (true) {
        open.awaitRequest(FOR_EVER).ifPresent(request -> admit(request, backlog));
      }
    } catch (ProxyException failure) {
      lock.lock();
      try {
        lost = failure;
        changed.signalAll();
      } finally {
        lock.unlock();
      }
    }
  }

  private void admit(ConnectionRequest request, int backlog) {
    lock.lock();
    try {
      while (waiting.size() >= backlog && !closed) {
        changed.awaitUninterruptibly();
      }
      if (!closed) {
        waiting.add(ByteStream.startAccept(request));
        changed.signalAll();
      }
    } catch (ProxyException noMemory) {
      request.reject(new byte[0]);
    } finally {
      lock.unlock();
    }
  }
}
