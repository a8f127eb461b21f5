package io.mpxyd.test.system;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ListenOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.MessageChannel;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Request;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** A program for Java 21 and later that waits on virtual threads, and says how each part went. */
public final class VirtualThreads {
  private static final Duration PATIENCE = Duration.ofSeconds(50);
  private static final EndpointOptions SMALL =
      EndpointOptions.defaults().sendDepth(1).receiveDepth(1);

  private final Adapter adapter;
  private final Listener listener;

  private VirtualThreads(Adapter adapter) {
    this.adapter = adapter;
    listener = adapter.listen(0, ListenOptions.defaults().backlog(20_000));
  }

  /** Arguments: the socket, and how many threads wait at once. */
  public static void main(String[] arguments) throws Exception {
    try (Adapter adapter = Adapter.open(AdapterOptions.defaults().socket(Path.of(arguments[0])))) {
      VirtualThreads program = new VirtualThreads(adapter);
      System.out.println("messages " + program.receiversWaitBeforeTheirSendersStart());
      System.out.println("woken " + program.eachIsWokenByItsOwn(Integer.parseInt(arguments[1])));
      System.out.println("posts " + program.postersWaitForRoom());
      System.out.println("ends " + program.waitsEnd());
    }
  }

  private int receiversWaitBeforeTheirSendersStart() throws Exception {
    List<Task<Integer>> receivers = new ArrayList<>();
    List<MessageChannel> senders = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      Task<MessageChannel> accepted =
          start(() -> MessageChannel.accept(adapter, listener, PATIENCE));
      senders.add(MessageChannel.connect(adapter, listener.address(), PATIENCE));
      MessageChannel channel = accepted.get();
      receivers.add(start(() -> channel.receive(PATIENCE).length));
    }
    receivers.forEach(Task::awaitParked);
    senders.forEach(sender -> start(Executors.callable(() -> sender.send(new byte[1]))));
    return sum(receivers);
  }

  /** Each connects, and then waits on a queue of its own. */
  private int eachIsWokenByItsOwn(int count) throws Exception {
    CountDownLatch connected = new CountDownLatch(count);
    List<Task<Integer>> waiters = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      waiters.add(
          start(
              () -> {
                Endpoint endpoint = adapter.connect(listener.address(), PATIENCE, SMALL);
                endpoint.post(new Request().receive(0));
                connected.countDown();
                return endpoint.completions().take(Completion::requireSuccess, PATIENCE);
              }));
    }
    EndpointOptions options =
        SMALL.completions(adapter.createCompletionQueue(4 * count)).nonBlocking();
    List<Endpoint> peers = new ArrayList<>();
    while (peers.size() < count) {
      peers.add(listener.awaitRequest(PATIENCE).orElseThrow().startAccept(options));
    }
    connected.await();
    waiters.forEach(Task::awaitParked);
    peers.forEach(peer -> peer.post(new Request().send(0).unsignalled()));
    return sum(waiters);
  }

  private int postersWaitForRoom() throws Exception {
    Endpoint sender = adapter.startConnect(listener.address(), PATIENCE, SMALL);
    Endpoint receiver = listener.accept(PATIENCE);
    sender.post(new Request().send(0).unsignalled());
    List<Task<Integer>> posters = new ArrayList<>();
    for (int i = 0; i < 50; i++) {
      posters.add(start(() -> sender.post(new Request().send(0).unsignalled(), PATIENCE) ? 1 : 0));
    }
    posters.forEach(Task::awaitParked);
    for (int i = 0; i <= 50; i++) {
      receiver.post(new Request().receive(0));
    }
    return sum(posters);
  }

  /** By deadline, interrupt, wake-up and close, and last by the daemon's death. */
  private List<String> waitsEnd() throws Exception {
    List<String> ends = new ArrayList<>();
    CompletionQueue queue = adapter.createCompletionQueue(1);
    ends.add(take(queue, Duration.ofMillis(20)).get());
    ends.add(after(take(queue, PATIENCE), task -> task.thread.interrupt()));
    ends.add(after(take(queue, PATIENCE), task -> queue.wakeup()));
    ends.add(after(take(queue, PATIENCE), task -> queue.close()));
    ends.add(
        after(
            take(adapter.createCompletionQueue(1), PATIENCE),
            task -> System.err.println("waiting for the daemon's death")));
    return ends;
  }

  private static String after(Task<String> task, Consumer<Task<String>> action) throws Exception {
    task.awaitParked();
    action.accept(task);
    return task.get();
  }

  private static Task<String> take(CompletionQueue queue, Duration timeout) {
    return start(
        () -> {
          try {
            return "returned " + queue.take(Completion::requireSuccess, timeout);
          } catch (ProxyException failure) {
            return failure.code().name();
          }
        });
  }

  private static int sum(List<Task<Integer>> tasks) throws Exception {
    int sum = 0;
    for (Task<Integer> task : tasks) {
      sum += task.get();
    }
    return sum;
  }

  private static <T> Task<T> start(Callable<T> work) {
    FutureTask<T> result = new FutureTask<>(work);
    try {
      Object thread =
          Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, result);
      return new Task<>((Thread) thread, result);
    } catch (ReflectiveOperationException tooOld) {
      throw new IllegalStateException(tooOld);
    }
  }

  private record Task<T>(Thread thread, FutureTask<T> result) {
    /** Half the wait's own time, after which it would look again without being woken. */
    T get() throws Exception {
      return result.get(PATIENCE.toSeconds() / 2, TimeUnit.SECONDS);
    }

    /** One that sleeps in a system call counts as runnable. */
    void awaitParked() {
      while (thread.getState() != Thread.State.TIMED_WAITING && !result.isDone()) {
        LockSupport.parkNanos(100_000);
      }
    }
  }
}
