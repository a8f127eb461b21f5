package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.MessageChannel;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Once warm, no thread of a program or of a daemon allocates for a message. */
class GarbageTest extends FabricTestBase {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  private static final int ROUNDS = 2000;
  private static final int BURST = 8;
  private static final int LARGE = 8192;

  private final byte[] inline = new byte[32];
  private final CompletionHandler check = Completion::requireSuccess;

  /** The smallest object has 16 bytes, so one for any kind of request would show. */
  @ParameterizedTest(name = "registered: {0}")
  @ValueSource(booleans = {false, true})
  @Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD) // In the emulated guest.
  void noKindOfRequestMakesGarbage(boolean registered) throws Exception {
    if (fabric == Fabric.VERBS) {
      // No message takes the link, but the JDK's cipher would allocate for each of its heartbeats.
      String[] clear = {"fabric_encryption off"};
      Fabric.Hosts own = closeLater(fabric.start(clear, clear));
      near = open(own.near());
      far = open(own.far());
    }
    connect();
    Region ours = regionOf(near, registered);
    Region theirs = regionOf(far, registered);
    RemoteRegion remote = grantAll(theirs);

    assertNoGarbage(() -> oneOfEach(ours, theirs, remote));
  }

  @Test
  @DisabledIfEnvironmentVariable(
      named = "SOFT_ROCE_GUEST",
      matches = ".*",
      disabledReason = "only the library knows of them")
  void noStandingReceiveDoes() {
    connect(PLAIN, PLAIN.standingReceives());
    server.post(request.receive(0));

    assertNoGarbage(
        () -> {
          client.post(request.send(0).unsignalled());
          await(server, 1);
        });
  }

  @Test
  @Tag("slow")
  @DisabledIfEnvironmentVariable(
      named = "SOFT_ROCE_GUEST",
      matches = ".*",
      disabledReason = "a stream takes the tcp link on either fabric")
  void noMessageOfAChannelDoes() {
    Listener listener = far.listen(0);
    Background<MessageChannel> accepted =
        Background.call(() -> MessageChannel.accept(far, listener, PATIENCE));
    MessageChannel sender = MessageChannel.connect(near, listener.address(), PATIENCE);
    MessageChannel receiver = accepted.result();
    ByteBuffer buffer = ByteBuffer.allocateDirect(1001);
    MessageChannel.Handler copy = message -> buffer.clear().put(message);

    assertNoGarbage(
        () -> {
          sender.send(buffer.clear());
          receiver.receive(buffer.clear(), PATIENCE);
          sender.send(buffer.clear(), PATIENCE);
          receiver.receive(copy, PATIENCE);
        });
  }

  /**
   * Pools grow to their busiest moment, and heartbeats and other tests' threads allocate a little.
   */
  private void assertNoGarbage(Runnable work) {
    long least = Long.MAX_VALUE;
    for (int attempt = 0; attempt < 10 && least >= 8 * ROUNDS; attempt++) {
      long[] threads = productThreads();
      long[] before = THREADS.getThreadAllocatedBytes(threads);
      for (int round = 0; round < ROUNDS; round++) {
        work.run();
      }
      least = Math.min(least, allocatedSince(threads, before));
    }

    assertThat(least).as("bytes allocated in %d rounds", ROUNDS).isLessThan(8 * ROUNDS);
  }

  private void oneOfEach(Region ours, Region theirs, RemoteRegion remote) {
    int receives = BURST + 4;
    for (int i = 0; i < receives; i++) {
      server.postReceive(i, theirs, 0, LARGE);
    }
    for (int i = 0; i < BURST; i++) {
      client.post(request.send(0).buffer(ours, 0, 64).unsignalled());
    }
    client.postSend(1, inline);
    client.postSend(2, ours, 0, LARGE);
    client.post(request.send(3).buffer(ours, 0, 8).buffer(ours, 64, 8).immediate(1));
    client.postWrite(4, ours, 0, LARGE, remote, 0);
    client.post(request.write(5, remote, 0).buffer(ours, 0, 8).immediate(1));
    client.postRead(6, ours, LARGE, LARGE, remote, 0);
    for (int i = 0; i < BURST; i++) {
      client.post(request.read(0, remote, i).buffer(ours, LARGE + i, 1 + i).unsignalled());
    }
    client.post(request.fetchAndAdd(7, remote, 0, 1));
    client.post(request.compareAndSwap(8, remote, 0, 0, 1));
    await(client, 8);
    await(server, receives);
  }

  private void await(Endpoint endpoint, int count) {
    for (int left = count; left > 0; ) {
      left -= endpoint.completions().take(check, PATIENCE);
    }
  }

  private static Region regionOf(Adapter adapter, boolean registered) {
    return registered
        ? adapter.register(ByteBuffer.allocateDirect(2 * LARGE))
        : adapter.allocate(2 * LARGE);
  }

  private long[] productThreads() {
    List<Thread> threads =
        Thread.getAllStackTraces().keySet().stream()
            .filter(each -> each == Thread.currentThread() || each.getName().startsWith("mpxyd-"))
            .toList();
    assertThat(threads).extracting(Thread::getName).contains("mpxyd-engine");
    return threads.stream()
        .filter(each -> fabric.hasGarbageFreeEngine() || !each.getName().equals("mpxyd-engine"))
        .mapToLong(Thread::getId)
        .toArray();
  }

  /** A thread that has ended counts as nothing. */
  private static long allocatedSince(long[] threads, long[] before) {
    long[] now = THREADS.getThreadAllocatedBytes(threads);
    return IntStream.range(0, now.length).mapToLong(i -> Math.max(0, now[i] - before[i])).sum();
  }
}
