package io.mpxyd.bench.route;

import io.mpxyd.bench.client.Client;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import jnr.ffi.LibraryLoader;

/**
 * A network on a tun device. What the host sends to its image comes back to it as from the image,
 * after a bottleneck and a delay, unless it is lost. Swapping the addresses keeps the checksums.
 */
public final class Mirror {
  public static final String NETWORK = "192.0.2.0/24";
  public static final String HOST = "192.0.2.1";
  public static final String IMAGE = "192.0.2.2";

  /** Packets to the hundred ports from here up go one way, and all others the other. */
  public static final int FIRST_PORT = 7000;

  private static final String DEVICE = "mirror";
  private static final int MTU = 9000;
  private static final long NANOS_PER_BYTE = 8;
  private static final long QUEUE_NANOS = 10_000_000;
  private static final int O_RDWR = 2;
  private static final long TUNSETIFF = 0x400454caL;
  private static final short TUN_WITHOUT_HEADERS = 0x1001;
  private static final int IPV4_WITHOUT_OPTIONS = 0x45;

  /** The calls that the JDK lacks. */
  public interface Libc {
    int open(String path, int flags);

    int ioctl(int fd, long request, ByteBuffer argument);

    long read(int fd, ByteBuffer buffer, long bytes);

    long write(int fd, ByteBuffer buffer, long bytes);
  }

  private record Packet(ByteBuffer bytes, int length, long dueAt) {}

  private final Libc libc = LibraryLoader.create(Libc.class).load("c");
  private final int tun = libc.open("/dev/net/tun", O_RDWR);
  private final BlockingQueue<ByteBuffer> spare = new LinkedBlockingQueue<>();

  private Mirror() {}

  /** Takes the least and the most round trip in milliseconds, and the share of packets to lose. */
  public static void main(String[] args) throws IOException, InterruptedException {
    Mirror mirror = new Mirror();
    mirror.attach();
    System.out.println(Client.READY);
    mirror.carry(oneWayNanos(args[0]), oneWayNanos(args[1]), Double.parseDouble(args[2]));
  }

  private static long oneWayNanos(String roundTripMs) {
    return (long) (Double.parseDouble(roundTripMs) * 1e6 / 2);
  }

  private void attach() throws IOException, InterruptedException {
    ByteBuffer request = ByteBuffer.allocateDirect(40).order(ByteOrder.nativeOrder());
    request.put(0, DEVICE.getBytes(StandardCharsets.US_ASCII)).putShort(16, TUN_WITHOUT_HEADERS);
    if (libc.ioctl(tun, TUNSETIFF, request) != 0) {
      throw new IOException("cannot make a tun device: these rows need access to /dev/net/tun");
    }
    String setUp =
        "ip address add %s/24 dev %s && ip link set %2$s up mtu %d txqueuelen 10000"
            .formatted(HOST, DEVICE, MTU);
    if (new ProcessBuilder("sh", "-c", setUp).inheritIO().start().waitFor() != 0) {
      throw new IOException("this failed: " + setUp);
    }
  }

  private void carry(long leastNanos, long mostNanos, double loss) {
    SplittableRandom random = new SplittableRandom();
    Direction out = new Direction();
    Direction back = new Direction();
    while (true) {
      ByteBuffer bytes = spare.isEmpty() ? ByteBuffer.allocateDirect(MTU) : spare.remove();
      int length = (int) libc.read(tun, bytes, MTU);
      Direction way = bytes.getChar(22) / 100 == FIRST_PORT / 100 ? out : back;
      boolean lost = bytes.get(0) != IPV4_WITHOUT_OPTIONS || random.nextDouble() < loss;
      if (lost || !way.offer(bytes, length, random.nextLong(leastNanos, mostNanos + 1))) {
        spare.add(bytes);
      }
    }
  }

  /** Packets keep their order, as they do on one path. */
  private final class Direction {
    private final BlockingQueue<Packet> underWay = new LinkedBlockingQueue<>();
    private long busyUntil = System.nanoTime();

    Direction() {
      Threads.repeat(this::deliver);
    }

    boolean offer(ByteBuffer bytes, int length, long delayNanos) {
      long now = System.nanoTime();
      if (busyUntil - now > QUEUE_NANOS) {
        return false;
      }
      busyUntil = Math.max(busyUntil, now) + length * NANOS_PER_BYTE;
      bytes.putLong(12, Long.rotateLeft(bytes.getLong(12), Integer.SIZE));
      return underWay.add(new Packet(bytes, length, busyUntil + delayNanos));
    }

    private void deliver() throws InterruptedException {
      Packet packet = underWay.take();
      while (packet.dueAt() > System.nanoTime()) {
        LockSupport.parkNanos(packet.dueAt() - System.nanoTime());
      }
      libc.write(tun, packet.bytes(), packet.length());
      spare.add(packet.bytes());
    }
  }
}
