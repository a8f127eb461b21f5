package io.mpxyd.test.system;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class ResourcesTest extends FabricTestBase {
  private static final long OWN_PID = ProcessHandle.current().pid();
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  @Test
  @Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD) // In the emulated guest.
  void onceWarmNeitherTheLibraryNorTheEngineMakesGarbagePerMessage() {
    connect();
    Region local = near.allocate(8192);
    Region remote = far.allocate(8192);
    RemoteRegion handle = grantAll(remote);
    byte[] inline = new byte[64];
    List<Request> batch =
        List.of(
            new Request()
                .write(0, handle, 0)
                .buffer(local, 0, 8)
                .buffer(local, 16, 8)
                .unsignalled(),
            new Request().write(0, handle, 0).immediate(1));
    CompletionHandler handler = Completion::requireSuccess;
    int rounds = 250; // Few, to fit between an encrypted link's heartbeats in the emulated guest.
    Runnable traffic =
        () -> {
          for (int round = 0; round < rounds; round++) {
            client.postSend(0, local, 0, 64);
            client.postSend(0, inline);
            client.postWrite(0, local, 0, 8192, handle, 0);
            client.postRead(0, local, 0, 64, handle, 0);
            client.post(request.fetchAndAdd(0, handle, 0, 1), PATIENCE);
            client.post(batch);
            for (int i = 0; i < 3; i++) {
              server.postReceive(0, remote, 0, 64);
            }
            take(server, 3, handler);
            take(client, 6, handler);
          }
        };
    LongStream engines = fabric.hasGarbageFreeEngine() ? engineThreads() : LongStream.empty();
    long[] threads =
        LongStream.concat(LongStream.of(Thread.currentThread().getId()), engines).toArray();

    // One object of 16 bytes for any kind of request would be four times the allowance.
    soon()
        .pollInSameThread()
        .atMost(PATIENCE.multipliedBy(5))
        .untilAsserted(
            () -> {
              long before = LongStream.of(THREADS.getThreadAllocatedBytes(threads)).sum();
              traffic.run();
              assertThat(LongStream.of(THREADS.getThreadAllocatedBytes(threads)).sum() - before)
                  .as("bytes allocated in %d rounds", rounds)
                  .isLessThan(4 * rounds);
            });
  }

  @Test
  void anIdleDaemonSleepsEvenWithWaitingWorkAndWakesForOneSmallPost() {
    Pair pair = connect();
    connect().client().postSend(0, EMPTY);
    AtomicLong used = new AtomicLong(Long.MIN_VALUE / 2);

    soon()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(100))
        .until(
            () -> {
              long now = engineThreads().map(THREADS::getThreadCpuTime).sum();
              return now == used.getAndSet(now);
            });

    assertWorks(pair);
  }

  @Test
  void connectionsAndRegionsThatEndInAnyWayLeaveNothingBehind() throws IOException {
    CompletionQueue shared = far.createCompletionQueue(8);
    Listener closed = far.listen(0);
    closed.close();
    Holdings before = null;
    for (int round = 0; round < 150; round++) {
      // The library's arenas grow once, to what one round needs.
      before = round == 30 ? Holdings.of(OWN_PID) : before;
      connect(PLAIN, round % 2 == 0 ? PLAIN : PLAIN.completions(shared));
      try (Region source = near.allocate(65536);
          Region target = far.allocate(65536);
          Endpoint ours = client;
          Endpoint theirs = server) {
        ours.postWrite(0, source, 0, 65536, grantAll(target), 0);
        if (round % 3 == 0) {
          ours.postSend(1, new byte[1]);
          theirs.abort();
        }
      }
      if (round % 2 == 1) {
        seen(shared).disconnectOf(server);
      }
      assertFails(ErrorCode.NO_LISTENER, () -> near.connect(closed.address(), PATIENCE));
    }

    before.awaitNoMoreIn(OWN_PID);
  }

  @Test
  void adaptersThatCloseWithEverythingOpenLeaveNoDescriptorMappingOrThread() throws IOException {
    assertWorks(connect());
    Holdings before = Holdings.of(OWN_PID);
    long watchers = threadsNamed("mpxyd-watcher").count();

    for (int round = 0; round < 50; round++) {
      try (Adapter left = Adapter.open(hosts.near().options());
          Adapter right = Adapter.open(hosts.far().options())) {
        Endpoint endpoint = connect(left, PLAIN, right, PLAIN).client();
        left.createReceiveQueue(4, left.createCompletionQueue(4));
        right.listen(4242);
        endpoint.postWrite(0, left.allocate(MIB), 0, MIB, grantAll(right.allocate(MIB)), 0);
      }
    }

    before.awaitNoMoreIn(OWN_PID);
    soon().until(() -> threadsNamed("mpxyd-watcher").count() <= watchers);
  }

  @Test
  void aConnectThatIsGivenUpDoesNotKeepItsQueueFromBeingFreed() throws IOException {
    Address deaf = far.listen(0).address();
    Holdings before = Holdings.of(OWN_PID);
    int rounds = 20;
    for (int round = 0; round < rounds; round++) {
      // So deep that one which is not reused takes a mapping of its own, in library and daemon.
      try (CompletionQueue queue = near.createCompletionQueue(1 << 20)) {
        EndpointOptions options = PLAIN.completions(queue);
        Thread.currentThread().interrupt();
        assertFails(ErrorCode.INTERRUPTED, () -> near.connect(deaf, FOR_EVER, options));
        Thread.interrupted();
      }
      assertWorks(connect());
      client.close();
      server.close();
    }

    // Freeing is not waited for, so a few queues may overlap.
    assertThat(Holdings.of(OWN_PID).sharedMappings() - before.sharedMappings()).isLessThan(rounds);
  }

  private static void take(Endpoint endpoint, int count, CompletionHandler handler) {
    for (int left = count; left > 0; ) {
      left -= endpoint.completions().take(handler, PATIENCE);
    }
  }

  private static LongStream engineThreads() {
    long[] ids = threadsNamed("mpxyd-engine").mapToLong(Thread::getId).toArray();
    assertThat(ids).isNotEmpty();
    return LongStream.of(ids);
  }

  private static Stream<Thread> threadsNamed(String name) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().equals(name));
  }
}
