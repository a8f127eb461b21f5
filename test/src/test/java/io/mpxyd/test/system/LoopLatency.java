package io.mpxyd.test.system;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.Request;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * Measures the round trip of 64 bytes to an echo in another process. The echo's thread blocks on
 * its queue, or serves it from a selector, by turns.
 */
public final class LoopLatency {
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final int BYTES = 64;
  private static final int ROUNDS = 5;

  private LoopLatency() {}

  /** With no arguments it measures. With a socket and a way to wait, it is the echo. */
  public static void main(String[] arguments) throws Exception {
    if (arguments.length == 2) {
      echo(Path.of(arguments[0]), arguments[1].equals("selector"));
      return;
    }
    try (Host host = Host.configured().launchAsShipped();
        Adapter adapter = Adapter.open(host.options());
        Echo blocking = new Echo(adapter, host, "blocking");
        Echo selecting = new Echo(adapter, host, "selector")) {
      blocking.medianMicros(200_000, 0);
      selecting.medianMicros(200_000, 0);
      for (int pauseMicros : new int[] {0, 2000}) {
        int count = pauseMicros == 0 ? 50_000 : 500;
        for (int round = 0; round < ROUNDS; round++) {
          double blocked = blocking.medianMicros(count, pauseMicros);
          double selected = selecting.medianMicros(count, pauseMicros);
          System.out.printf(
              "after %4d us of silence: blocking %6.1f us, selector %6.1f us, ratio %.2f%n",
              pauseMicros, blocked, selected, selected / blocked);
        }
      }
      Duration before = selecting.cpuTime();
      Thread.sleep(3000);
      System.out.println(
          "the selector's process, idle for 3 s, used "
              + selecting.cpuTime().minus(before).toMillis()
              + " ms");
    }
  }

  private static void echo(Path socket, boolean selects) throws IOException {
    try (Adapter adapter = Adapter.open(AdapterOptions.defaults().socket(socket));
        Selector selector = Selector.open()) {
      Listener listener = adapter.listen(0);
      System.err.println("listening on " + listener.address());
      Endpoint peer = listener.accept(PATIENCE);
      Region region = adapter.allocate(2 * BYTES);
      Request answer = new Request().send(0).buffer(region, BYTES, BYTES).unsignalled();
      CompletionHandler handler =
          done -> {
            peer.postReceive(0, region, 0, BYTES);
            peer.post(answer);
          };
      peer.postReceive(0, region, 0, BYTES);
      CompletionQueue queue = peer.completions();
      Consumer<SelectionKey> poll = key -> queue.poll(handler);
      if (selects) {
        queue.register(selector);
      }
      while (true) {
        if (selects) {
          selector.select(poll);
        } else {
          queue.take(handler, Duration.ofDays(1));
        }
      }
    }
  }

  private static final class Echo implements AutoCloseable {
    private final Program process;
    private final Endpoint endpoint;
    private final Region region;

    Echo(Adapter adapter, Host host, String way) throws IOException {
      List<String> optimising = List.of("-XX:TieredStopAtLevel=4");
      process = Jvms.own().run(List.of(), optimising, LoopLatency.class, host.socket, way);
      endpoint = adapter.connect(Address.parse(process.awaitErr("listening on (\\S+)")), PATIENCE);
      region = adapter.allocate(2 * BYTES);
    }

    double medianMicros(int count, int pauseMicros) {
      Request question = new Request().send(0).buffer(region, BYTES, BYTES).unsignalled();
      long[] nanos = new long[count];
      for (int i = 0; i < count; i++) {
        LockSupport.parkNanos(pauseMicros * 1000L);
        endpoint.postReceive(0, region, 0, BYTES);
        long start = System.nanoTime();
        endpoint.post(question);
        endpoint.completions().take(Completion::requireSuccess, PATIENCE);
        nanos[i] = System.nanoTime() - start;
      }
      Arrays.sort(nanos);
      return nanos[count / 2] / 1000.0;
    }

    Duration cpuTime() {
      return ProcessHandle.of(process.pid()).orElseThrow().info().totalCpuDuration().orElseThrow();
    }

    @Override
    public void close() throws IOException {
      process.close();
    }
  }
}
