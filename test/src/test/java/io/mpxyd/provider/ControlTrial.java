package io.mpxyd.provider;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.mpxyd.daemon.stats.Counter;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * One run: a program plays a {@link Script} against the production engine and a peer, and a {@link
 * Mishap} befalls it at one step. A bystander shares the program's completion queue.
 */
final class ControlTrial implements CompletionHandler {
  static final long REGION_BYTES = 12_345;
  private static final long MS = 1_000_000;
  private static final long SECOND = 1000 * MS;
  private static final long PATIENCE = 10 * SECOND;
  private static final long SLACK = 100 * MS;

  Adapter adapter;
  CompletionQueue queue;
  EndpointOptions shared;
  Listener listener;
  Address peerAddress;

  private final SeededScheduler scheduler;
  private final PlayedHost host;
  private final Mishap mishap;
  private final List<SeededScheduler.Task> helpers = new ArrayList<>();
  private SeededScheduler.Task program;
  private Adapter peer;
  private EndpointOptions peerOptions;
  private Endpoint bystander;
  private Endpoint writer;
  private ByteBuffer written;
  private RemoteRegion target;
  private final List<Long> seenAtClose = new ArrayList<>();

  /** When an interrupt or a close has told the current call to end. */
  private long toldAt = SeededScheduler.NEVER;

  private final Set<Endpoint> given = new HashSet<>();
  private final Map<Endpoint, Integer> unfinished = new HashMap<>();
  private final Map<Endpoint, Disconnect> ends = new HashMap<>();
  private final Set<Endpoint> delivering = new HashSet<>();
  private int successes;
  private long steps;

  ControlTrial(long seed, Mishap mishap) {
    this.mishap = mishap;
    scheduler = new SeededScheduler(seed);
    host = new PlayedHost(scheduler);
  }

  /** Returns how many steps the script took. */
  long run(Script script, long atStep) throws Exception {
    scheduler.run(
        () -> {
          setUp();
          List<Long> before = held();
          long first = scheduler.steps;
          scheduler.onStep =
              () -> {
                if (scheduler.steps == first + atStep) {
                  strike();
                }
              };
          script.play(this);
          steps = scheduler.steps - first;
          scheduler.onStep = () -> {};
          scheduler.block(
              () -> helpers.stream().allMatch(task -> task.done), SeededScheduler.NEVER);
          program.clearInterrupt();
          check(before);
          adapter.close();
          peer.close();
        });
    assertThat(host.engine.counters().get(Counter.INTERNAL_ERRORS)).isZero();
    assertThat(host.refusals).allMatch(words -> words.contains("planted"), "is planted");
    host.close();
    return steps;
  }

  static Supplier<Object> asCall(Runnable action) {
    return () -> {
      action.run();
      return action;
    };
  }

  /** A call with no time-out. Each of these returns null if it failed as it may. */
  <T> T call(Supplier<T> call) {
    return attempt(call, 2 * PATIENCE, true);
  }

  <T> T timed(Supplier<T> call) {
    return attempt(call, Script.TIMEOUT.toNanos() + SECOND, true);
  }

  /** A timed call that waits for the daemon even while the adapter closes. */
  void watching(Supplier<?> call) {
    attempt(call, Script.TIMEOUT.toNanos() + SECOND, !mishap.closesAdapter());
  }

  /** A call that has nothing to do with the program's adapter. */
  <T> T apart(Supplier<T> call) {
    return attempt(call, 2 * PATIENCE, !mishap.closesAdapter());
  }

  <T> T atOnce(Supplier<T> call) {
    int waits = program.waits;
    T result = attempt(call, 0, false);
    assertThat(program.waits).as("waits in a call that has none").isEqualTo(waits);
    return result;
  }

  void closing(Runnable close) {
    assertThat(attempt(asCall(close), 2 * PATIENCE + SECOND, false)).as("a close").isNotNull();
  }

  void close(Endpoint endpoint) {
    if (endpoint != null) {
      closing(endpoint::close);
    }
  }

  /** Inline, so that the ring may need more memory. */
  void post(Endpoint endpoint) {
    if (endpoint != null) {
      int waits = program.waits;
      try {
        assertThat(endpoint.tryPost(new Request().send(1).inline(new byte[8], 0, 8))).isTrue();
        unfinished.merge(endpoint, 1, Integer::sum);
      } catch (ProxyException failure) {
        assertThat(mishap.excuses()).as(failure.getMessage()).contains(failure.code());
      }
      assertThat(program.waits).as("waits in a post").isEqualTo(waits);
    }
  }

  /** Lets the others take a few steps, or many. */
  void linger() {
    scheduler.sleep(scheduler.random.nextLong(MS / 2));
  }

  void mustDeliver(Endpoint endpoint) {
    delivering.add(endpoint);
  }

  void dial(Address address) {
    try {
      receiveOn(peer.startConnect(address, Duration.ofMinutes(1), peerOptions));
    } catch (ProxyException failure) {
      assertThat(mishap.excuses()).contains(failure.code());
    }
  }

  @Override
  public void onCompletion(Completion done) {
    assertThat(ends).as("ends before a completion").doesNotContainKey(done.endpoint());
    assertThat(unfinished.merge(done.endpoint(), -1, Integer::sum)).isNotNegative();
    successes += done.succeeded() && done.endpoint() == bystander ? 1 : 0;
    if (mishap == Mishap.NONE && delivering.contains(done.endpoint())) {
      done.requireSuccess();
    }
  }

  @Override
  public void onConnect(Endpoint endpoint) {
    assertThat(given).as("the endpoints that the program has").contains(endpoint);
  }

  @Override
  public void onDisconnect(Endpoint endpoint, Disconnect how) {
    assertThat(given).as("the endpoints that the program has").contains(endpoint);
    assertThat(ends.put(endpoint, how)).as("an earlier disconnect").isNull();
  }

  private <T> T attempt(Supplier<T> call, long mostNanos, boolean heedsBeingTold) {
    long start = scheduler.now();
    T result = null;
    try {
      result = call.get();
    } catch (ProxyException failure) {
      if (!mishap.excuses().contains(failure.code()) && !isPeersShortage(failure)) {
        throw failure;
      }
      if (failure.code() == ErrorCode.INTERRUPTED) {
        assertThat(program.clearInterrupt()).as("the interrupt is still set").isTrue();
      }
    }
    long end =
        heedsBeingTold ? Math.min(start + mostNanos, Math.max(start, toldAt)) : start + mostNanos;
    assertThat(scheduler.now()).as("the end of a call").isLessThan(end + SLACK);
    if (!mishap.closesAdapter() && !Thread.currentThread().isInterrupted()) {
      toldAt = SeededScheduler.NEVER;
    }
    if (result instanceof Endpoint endpoint && endpoint.completions() == queue) {
      given.add(endpoint);
    }
    return result;
  }

  /** A shortage can strike the peer, which then refuses. */
  private boolean isPeersShortage(ProxyException failure) {
    return mishap.excuses().contains(ErrorCode.NO_RESOURCES)
        && failure instanceof RejectedException;
  }

  Adapter open() {
    return DaemonAdapter.open(
        AdapterOptions.defaults().timeout(Duration.ofNanos(PATIENCE)), host.connect(), scheduler);
  }

  private void setUp() {
    program = scheduler.current();
    peer = open();
    CompletionQueue peerQueue = peer.createCompletionQueue(64);
    peerOptions =
        EndpointOptions.defaults()
            .sendDepth(4)
            .receiveDepth(4)
            .completions(peerQueue)
            .nonBlocking();
    peerAddress = peer.listen(0, ListenOptions.defaults().completions(peerQueue)).address();
    Region sink = peer.allocate(64);
    peerOptions = peerOptions.attachment(sink);
    scheduler.spawn("peer", () -> servePeer(peerQueue));

    adapter = open();
    queue = adapter.createCompletionQueue(scheduler.random.nextBoolean() ? 4 : 64);
    shared = EndpointOptions.defaults().completions(queue);
    listener = adapter.listen(0);
    Region region = adapter.allocate(8);
    written = region.buffer().putLong(0, -1); // An adapter's close leaves zeros.
    target = region.grant(Access.WRITE).handle();
    bystander = adapter.connect(peerAddress, Script.LONG, shared);
    given.add(bystander);
  }

  private void receiveOn(Endpoint endpoint) {
    endpoint.postReceive(0, (Region) endpoint.attachment(), 0, 64);
  }

  private void servePeer(CompletionQueue events) {
    CompletionHandler handler =
        new CompletionHandler() {
          @Override
          public void onCompletion(Completion done) {}

          @Override
          public void onConnectionRequest(ConnectionRequest request) {
            Endpoint accepted = request.startAccept(peerOptions);
            writer = writer == null ? accepted : writer;
            receiveOn(accepted);
          }

          @Override
          public void onDisconnect(Endpoint endpoint, Disconnect how) {
            endpoint.startClose(Duration.ZERO);
          }
        };
    try {
      while (true) {
        long turns = host.turns;
        events.poll(handler);
        scheduler.block(() -> host.turns != turns, scheduler.now() + SLACK);
      }
    } catch (ProxyException ended) {
      assertThat(ended.code()).isIn(ErrorCode.CLOSED, ErrorCode.DAEMON_LOST);
    }
  }

  private void strike() {
    switch (mishap) {
      case NONE -> {}
      case INTERRUPT -> interrupt();
      case PAUSE -> pause();
      case INTERRUPT_IN_A_PAUSE -> {
        pause();
        help(
            () -> {
              scheduler.sleep(SLACK);
              interrupt();
            });
      }
      case ADAPTER_CLOSED_TWICE -> closeTwice(adapter::close);
      case ADAPTER_CLOSED_IN_A_PAUSE -> {
        pause();
        closeTwice(adapter::close);
      }
      case QUEUE_CLOSED_TWICE -> closeTwice(queue::close);
      case DEATH -> host.kill();
      case SILENCE -> host.pausedUntil = SeededScheduler.NEVER;
      case MAPPING_REFUSED -> host.refusesNextMapping = true;
      case DESCRIPTOR_NOT_SENT -> host.failsNextDescriptor = true;
    }
  }

  private void interrupt() {
    program.interrupt();
    toldAt = scheduler.now();
  }

  private void pause() {
    host.pausedUntil = scheduler.now() + 3 * SECOND;
  }

  private void help(Runnable work) {
    helpers.add(scheduler.spawn("helper", work));
  }

  /** Meanwhile the peer writes into the program's memory for as long as it can. */
  private void closeTwice(Runnable close) {
    toldAt = mishap.closesAdapter() ? scheduler.now() : toldAt;
    for (int closer = 0; closer < 2; closer++) {
      help(
          () -> {
            close.run();
            assertThat(((RingEndpoint) bystander).ended()).as("its end, at a close").isNotNull();
            seenAtClose.add(written.getLong(0));
          });
    }
    help(
        () -> {
          try {
            for (long value = 1; value < 40; value++) {
              ByteBuffer bytes = ByteBuffer.allocate(8).putLong(0, value);
              writer.tryPost(new Request().write(0, target, 0).inline(bytes).unsignalled());
            }
          } catch (ProxyException ended) {
            // The close has reached it.
          }
        });
  }

  /** Of queue pairs, the peer's count too. */
  private List<Long> held() {
    return Stream.of("QP", "CQ", "SRQ", "LISTEN", "PD")
        .map(kind -> count("MCM_" + kind + "_CREATE") - count("MCM_" + kind + "_FREE"))
        .toList();
  }

  private long count(String counter) {
    return host.engine.counters().get(Counter.valueOf(counter));
  }

  private void check(List<Long> before) {
    host.refusesNextMapping = false;
    host.failsNextDescriptor = false;
    if (!seenAtClose.isEmpty()) {
      scheduler.sleep(5 * SECOND);
      assertThat(seenAtClose).as("memory as each close returned").containsOnly(written.getLong(0));
      return;
    }
    if (host.dueAt() == SeededScheduler.NEVER && mishap.losesDaemon() && hasLostDaemon()) {
      assertThat(catchThrowableOfType(ProxyException.class, () -> drainUntil(() -> false)).code())
          .isEqualTo(ErrorCode.DAEMON_LOST);
    } else {
      post(bystander);
      drainUntil(() -> successes == 1 && ends.size() == given.size() - 1 && isTidy(before));
      given.remove(bystander);
    }
    assertThat(ends.keySet()).as("the endpoints that have ended").isEqualTo(given);
    assertThat(unfinished.values()).as("requests with no completion").allMatch(left -> left == 0);
  }

  private boolean hasLostDaemon() {
    try {
      adapter.createZone().close();
      return false;
    } catch (ProxyException lost) {
      return true;
    }
  }

  /** A request that was never answered keeps its requester's pair, until it is refused. */
  private boolean isTidy(List<Long> before) {
    listener.awaitRequest(Duration.ZERO).ifPresent(request -> request.reject(new byte[0]));
    return held().equals(before) && !host.mappedSizes.contains(REGION_BYTES);
  }

  private void drainUntil(BooleanSupplier done) {
    for (long deadline = scheduler.now() + 90 * SECOND; !done.getAsBoolean(); ) {
      assertThat(scheduler.now())
          .as("the time, with %s held and %s of %s ended", held(), ends.keySet(), given)
          .isLessThan(deadline);
      queue.poll(this);
      long turns = host.turns;
      scheduler.block(() -> host.turns != turns, scheduler.now() + SECOND);
    }
  }
}
