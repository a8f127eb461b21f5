package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion.Operation;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Request;
import io.mpxyd.test.system.Journal.Entry;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;

/** Opens and connects things, closes them afterwards, and fails on a daemon's internal error. */
@Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public abstract class SystemTestBase {
  public static final Duration PATIENCE = Duration.ofSeconds(30);
  static final Duration FOR_EVER = Duration.ofDays(1);
  static final Duration MOMENT = Duration.ofMillis(20);
  public static final EndpointOptions PLAIN = EndpointOptions.defaults();
  public static final byte[] EMPTY = new byte[0];
  static final int MIB = 1 << 20;

  public record Pair(Endpoint client, Endpoint server) {}

  final Request request = new Request();
  private final Deque<AutoCloseable> opened = new java.util.concurrent.ConcurrentLinkedDeque<>();
  private final Map<CompletionQueue, Journal> journals = new ConcurrentHashMap<>();

  @BeforeEach
  public void watchTheDaemons() {
    closeLater(new DaemonFaults());
  }

  @AfterEach
  public void closeAll() throws Exception {
    try (AutoCloseable oldest = opened.pollLast()) {
      if (oldest != null) {
        closeAll();
      }
    }
  }

  public <T extends AutoCloseable> T closeLater(T resource) {
    opened.push(resource);
    return resource;
  }

  public Adapter open(Host host) {
    return closeLater(Adapter.open(host.options()));
  }

  public Pair connect(
      Adapter from, EndpointOptions options, Adapter to, EndpointOptions acceptOptions) {
    try (Listener listener = to.listen(0)) {
      return connect(from, options, listener.address(), listener, acceptOptions);
    }
  }

  public Pair connect(
      Adapter from,
      EndpointOptions options,
      Address address,
      Listener listener,
      EndpointOptions acceptOptions) {
    Background<Endpoint> accepted = Background.call(() -> listener.accept(PATIENCE, acceptOptions));
    Pair pair = new Pair(from.connect(address, PATIENCE, options), accepted.result());
    // Closing would wait for the sends that a test leaves without a receive.
    closeLater(pair.client()::abort);
    return pair;
  }

  Journal seen(CompletionQueue queue) {
    return journals.computeIfAbsent(queue, Journal::new);
  }

  public Journal seen(Endpoint endpoint) {
    return seen(endpoint.completions());
  }

  /** Sends one message there and one back. */
  public void assertWorks(Pair pair) {
    for (Pair way : List.of(pair, new Pair(pair.server(), pair.client()))) {
      way.server().post(new Request().receive(-1));
      way.client().post(new Request().send(-2).immediate(6868));
      assertThat(seen(way.server()).next().immediate()).isEqualTo(6868);
      assertThat(seen(way.client()).successes(1)).containsExactly(-2L);
    }
  }

  public void assertEnds(Endpoint endpoint, Reason reason, ErrorCode code, String... words) {
    Disconnect how = seen(endpoint).disconnectOf(endpoint);
    assertIs(how.cause(), code, words);
    assertThat(how.reason()).isEqualTo(reason);
  }

  public static ProxyException assertFails(ErrorCode code, ThrowingCallable call, String... words) {
    ProxyException thrown = catchThrowableOfType(ProxyException.class, call);
    assertIs(thrown, code, words);
    return thrown;
  }

  static void assertIs(ProxyException failure, ErrorCode code, String... words) {
    assertThat(failure).as("a failure with %s", code).isNotNull();
    assertThat(failure.code()).as("the code of: %s", failure.getMessage()).isEqualTo(code);
    for (String word : words) {
      assertThat(failure).hasMessageContaining(word);
    }
  }

  /** Requests 0 to count - 1 ended once each and in order, and none succeeded after a failure. */
  static void assertEachEndedOnce(List<Entry> entries, long count) {
    assertThat(entries.stream().map(Entry::id).toList()).isEqualTo(ids(count));
    assertThat(entries.stream().map(entry -> entry.status() != Status.SUCCESS).toList())
        .as("failed")
        .isSorted();
  }

  static List<Entry> receives(List<Entry> entries) {
    return entries.stream().filter(entry -> entry.operation() == Operation.RECEIVE).toList();
  }

  static List<Entry> outbound(List<Entry> entries) {
    return entries.stream().filter(entry -> entry.operation() != Operation.RECEIVE).toList();
  }

  static List<Long> ids(long count) {
    return LongStream.range(0, count).boxed().toList();
  }

  /** Skips the test for a user, and fails it in CI. */
  public static void need(boolean present, String what) {
    if (Boolean.parseBoolean(System.getenv("CI"))) {
      assertThat(present).as("this test needs " + what).isTrue();
    }
    Assumptions.assumeTrue(present, "this test needs " + what);
  }
}
