package io.mpxyd.bench.route;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.ByteStream;
import io.mpxyd.provider.Listener;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * One stream for all the bulk, as more would only take more of a bottleneck, and one for the rest.
 */
final class StreamCarrier implements Traffic.Carrier {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private record Ends(ByteChannel near, ByteChannel far) {}

  private final AtomicLong sent = new AtomicLong();
  private final AtomicLong arrived = new AtomicLong();
  private final Semaphore turn = new Semaphore(0, true);
  private final ByteChannel small;

  private StreamCarrier(Ends bulk, Ends echoed) throws IOException {
    carryBulk(bulk.near, bulk.far);
    small = echoed.near;
    Proxy.copy(echoed.far, echoed.far);
  }

  static StreamCarrier overTcp(int farPort, String dialledHost, int dialledPort)
      throws IOException {
    InetSocketAddress dialled = new InetSocketAddress(dialledHost, dialledPort);
    try (ServerSocketChannel door = ServerSocketChannel.open()) {
      door.bind(new InetSocketAddress(Mirror.HOST, farPort));
      return new StreamCarrier(
          new Ends(SocketChannel.open(dialled), door.accept()),
          new Ends(
              SocketChannel.open(dialled).setOption(StandardSocketOptions.TCP_NODELAY, true),
              door.accept()));
    }
  }

  static StreamCarrier overStreams(Path farSocket, String farDaemon) throws IOException {
    Listener door = Adapter.open(AdapterOptions.defaults().socket(farSocket)).listen(0);
    Adapter near = Adapter.open();
    Address address = Address.parse(farDaemon + "/" + door.address().port());
    Supplier<Ends> connect =
        () -> {
          var far = CompletableFuture.supplyAsync(() -> ByteStream.accept(door, PATIENCE));
          return new Ends(ByteStream.connect(near, address, PATIENCE), far.join());
        };
    return new StreamCarrier(connect.get(), connect.get());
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

  private void carryBulk(ByteChannel near, ByteChannel far) {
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

  private static int read(ByteChannel socket, ByteBuffer target) throws IOException {
    int bytes = socket.read(target);
    if (bytes < 0) {
      throw new EOFException("a stream has closed");
    }
    return bytes;
  }
}
