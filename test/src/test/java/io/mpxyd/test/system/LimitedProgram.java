package io.mpxyd.test.system;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.EventFd;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import jnr.ffi.LibraryLoader;

/** Lowers one of its own limits, uses the library, and prints how each attempt went. */
public final class LimitedProgram {
  private static final int FSIZE = 1;
  private static final int DATA = 2;
  private static final int NPROC = 6;
  private static final int NOFILE = 7;
  private static final int AS = 9;
  private static final int REGION_BYTES = 32 << 20;
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  /** Public for jnr-ffi. */
  public interface Limits {
    int getrlimit(int resource, long[] softAndHard);

    int setrlimit(int resource, long[] softAndHard);

    int getuid();

    int setresuid(int real, int effective, int saved);

    int setfsuid(int uid);
  }

  private final AdapterOptions options;
  private final Adapter adapter;
  private final Limits libc;

  private LimitedProgram(AdapterOptions options) {
    this.options = options;
    adapter = Adapter.open(options);
    libc = LibraryLoader.create(Limits.class).load("c");
  }

  /** Arguments: the socket, and the letter of a ulimit or nothing. */
  public static void main(String[] arguments) throws IOException {
    AdapterOptions options = AdapterOptions.defaults().socket(Path.of(arguments[0]));
    if (arguments.length == 1) {
      attempt(() -> new LimitedProgram(options).serveARead());
      return;
    }
    LimitedProgram program = new LimitedProgram(options);
    switch (arguments[1]) {
      case "v" -> program.churn(AS, "VmSize:");
      case "d" -> program.churn(DATA, "VmData:");
      case "f" -> program.pinch(FSIZE, 64 << 10);
      case "n" -> program.pinch(NOFILE, 3);
      case "in-flight" -> program.unprivileged().crowdDescriptorsInFlight();
      default -> program.unprivileged().pinch(NPROC, 1);
    }
  }

  /** Root has no limit on threads, or on descriptors in flight. */
  private LimitedProgram unprivileged() {
    if (libc.getuid() == 0) {
      libc.setresuid(54323, 54323, 0);
      libc.setfsuid(0);
    }
    return this;
  }

  /** With more in flight than its open-file limit, a process cannot pass another. */
  private void crowdDescriptorsInFlight() throws IOException {
    Path folder = Files.createTempDirectory("in-flight-");
    int listener = UnixSockets.listen(folder.resolve("socket"), 1);
    int socket = UnixSockets.connect(folder.resolve("socket")).orElseThrow();
    Files.delete(folder.resolve("socket"));
    Files.delete(folder);
    int passed = EventFd.create();
    UnixTransfer transfer = new UnixTransfer();
    limit(NOFILE, 128);
    for (int sent = 1; sent > 0; ) {
      sent = transfer.send(socket, ByteBuffer.allocate(1), passed);
    }
    attempt(() -> adapter.allocate(1));
    System.out.println("port " + adapter.listen(4242).address().port());
    C.close(listener);
    attempt(this::serveARead);
  }

  /** Allocates far more than the limit in all, and keeps the closed regions and one stale view. */
  private void churn(int resource, String field) throws IOException {
    Region first = adapter.allocate(4096);
    ByteBuffer stale = first.buffer();
    first.close();
    long limit = used(field) + 8 * REGION_BYTES;
    limit(resource, limit);
    List<Region> closed = new ArrayList<>();
    long leastLeft = limit;
    for (int i = 0; i < 24; i++) {
      closed.add(useARegion(stale));
      leastLeft = Math.min(leastLeft, limit - used(field));
    }
    System.out.println("left at least " + (leastLeft >> 20));
    attempt(() -> adapter.allocate(9L * REGION_BYTES).close());
    attempt(this::serveARead);
  }

  private Region useARegion(ByteBuffer stale) {
    try (Region region = adapter.allocate(REGION_BYTES)) {
      stale.put(0, (byte) 1);
      if (region.buffer().get(0) != 0) {
        throw new AssertionError("a stale view reached a new region");
      }
      return region;
    }
  }

  /** Whatever fails under the limit must work once it is lifted. */
  private void pinch(int resource, long value) {
    // Classes cannot be loaded from a folder without descriptors.
    new LimitedProgram(options).serveARead();
    attempt(() -> adapter.allocate(1L << 50));
    attempt(() -> Adapter.open(options.socket(Path.of("/dev/null"))));
    System.out.println("limited");
    long before = limit(resource, value);
    attempt(() -> Adapter.open(options).close());
    attempt(() -> adapter.allocate(1 << 20).close());
    attempt(this::serveARead);
    limit(resource, before);
    attempt(this::serveARead);
  }

  /** Only the library's own thread can answer it. */
  private void serveARead() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(8).putLong(0, 6868);
    RemoteRegion handle = adapter.register(buffer, Access.READ).handle();
    try (Region target = adapter.allocate(8);
        Listener listener = adapter.listen(0);
        Endpoint client =
            adapter.startConnect(listener.address(), PATIENCE, EndpointOptions.defaults());
        Endpoint server = listener.accept(PATIENCE)) {
      client.postRead(0, target, 0, 8, handle, 0);
      client.completions().take(done -> done.requireSuccess(), PATIENCE);
      if (target.buffer().getLong(0) != 6868) {
        throw new AssertionError("the READ brought other bytes");
      }
    }
  }

  private static void attempt(Runnable use) {
    try {
      use.run();
      System.out.println("works");
    } catch (ProxyException failure) {
      System.out.println(failure.code() + " " + failure.getMessage());
    }
  }

  private long limit(int resource, long soft) {
    long[] limits = new long[2];
    libc.getrlimit(resource, limits);
    if (libc.setrlimit(resource, new long[] {soft, limits[1]}) != 0) {
      throw new AssertionError("cannot set the limit");
    }
    return limits[0];
  }

  private static long used(String field) throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith(field))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
        .sum();
  }
}
