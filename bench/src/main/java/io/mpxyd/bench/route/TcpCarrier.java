package io.mpxyd.bench.route;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * One socket for all the bulk, as more would only take more of a bottleneck, and one for the rest.
 */
final class TcpCarrier implements Traffic.Carrier {
  private final AtomicLong sent = new AtomicLong();
  private final AtomicLong arrived = new AtomicLong();
  private final Semaphore turn = new Semaphore(0, true);
  private final SocketChannel small;

  TcpCarrier(int farPort, String dialledHost, int dialledPort) throws IOException {
    InetSocketAddress dialled = new InetSocketAddress(dialledHost, dialledPort);
    try (ServerSocketChannel door = ServerSocketChannel.open()) {
      door.bind(new InetSocketAddress(Mirror.HOST, farPort));
      carryBulk(SocketChannel.open(dialled), door.accept());
      small = SocketChannel.open(dialled).setOption(StandardSocketOptions.TCP_NODELAY, true);
      SocketChannel echo = door.accept();
      Proxy.copy(echo, echo);
    }
  }

  @Override
  public void startBulk(int connections) {
    turn.release();
  }

  @Override
  public void stopBulk() {
    turn.acquireUninterruptibly();
    while (arrived.get() < sent.get()) {
      LockSupport.parkNanos(1_000_000);
    }
  }

  @Override
  public long arrivedBytes() {
    return arrived.get();
  }

  @Override
  public void smallRoundTrip() throws IOException {
    ByteBuffer message = ByteBuffer.allocate(Traffic.SMALL_BYTES);
    small.write(message);
    for (message.clear(); message.hasRemaining(); ) {
      read(small, message);
    }
  }

  private void carryBulk(SocketChannel near, SocketChannel far) {
    ByteBuffer source = ByteBuffer.allocateDirect(Traffic.BULK_BYTES);
    ByteBuffer target = ByteBuffer.allocateDirect(Traffic.BULK_BYTES);
    Threads.repeat(
        () -> {
          turn.acquire();
          sent.addAndGet(near.write(source.clear()));
          turn.release();
        });
    Threads.repeat(() -> arrived.addAndGet(read(far, target.clear())));
  }

  private static int read(SocketChannel socket, ByteBuffer target) throws IOException {
    int bytes = socket.read(target);
    if (bytes < 0) {
      throw new EOFException("a stream has closed");
    }
    return bytes;
  }
}
