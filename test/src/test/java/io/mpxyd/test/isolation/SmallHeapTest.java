package io.mpxyd.test.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.SystemTestBase;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Deep queues cost a daemon with little heap only speed. */
@Tag("slow")
class SmallHeapTest extends SystemTestBase {
  private static final RemoteRegion NOWHERE = new RemoteRegion(0, 0, 0);
  private static final int DEEPEST = 65_536;

  private final Request request = new Request();
  private Host host;

  @ParameterizedTest(name = "{0} endpoints of depth {1}")
  @CsvSource({"32, 65536", "64, 65536", "3000, 1024"})
  void signalledWritesThatAreNeverDrainedLeaveTheDaemonServingAndStoppable(int count, int depth)
      throws Exception {
    launch("-Xmx256m");
    Adapter greedy = open(host);
    Adapter target = open(host);
    EndpointOptions deep =
        PLAIN.sendDepth(depth).receiveDepth(1).completions(greedy.createCompletionQueue(16));
    EndpointOptions small = PLAIN.sendDepth(1).receiveDepth(1);
    Listener listener = target.listen(0);

    for (int i = 0; i < count; i++) {
      Endpoint endpoint = connect(greedy, deep, listener.address(), listener, small).client();
      for (int id = 0; id < depth; id++) {
        assertThat(endpoint.tryPost(request.write(id, NOWHERE, 0))).isTrue();
      }
    }

    assertWorks(connect(open(host), PLAIN, open(host), PLAIN));
    host.process().signal("TERM");
    host.process().exits(0);
  }

  @Test
  void receivesThatAreNeverDrainedHoldTheirSendersBackAndNoneIsLost() throws Exception {
    launch("-Xmx32m");
    Adapter sender = open(host);
    Adapter receiver = open(host);
    CompletionQueue tiny = receiver.createCompletionQueue(16);
    int count = 6;
    for (int i = 0; i < count; i++) {
      Pair pair =
          connect(
              sender,
              PLAIN.sendDepth(DEEPEST),
              receiver,
              PLAIN.receiveDepth(DEEPEST).completions(tiny).attachment(new AtomicInteger()));
      for (int id = 0; id < DEEPEST; id++) {
        pair.server().post(request.receive(id));
        pair.client().post(request.send(id).immediate(id).unsignalled());
      }
    }
    assertWorks(connect(open(host), PLAIN, open(host), PLAIN));

    AtomicInteger received = new AtomicInteger();
    while (received.get() < count * DEEPEST) {
      tiny.take(
          completion -> {
            AtomicInteger next = (AtomicInteger) completion.endpoint().attachment();
            assertThat(completion.immediate()).isEqualTo(next.getAndIncrement());
            received.incrementAndGet();
          },
          PATIENCE);
    }
  }

  @Test
  void tenThousandIdleEndpointsFitInAQuarterOfAGibibyte() throws Exception {
    launch("-Xmx256m");
    Adapter adapter = open(host);
    Listener listener = adapter.listen(0);
    EndpointOptions small = PLAIN.sendDepth(1).receiveDepth(1);

    for (int i = 0; i < 5000; i++) {
      adapter.startConnect(listener.address(), PATIENCE, small);
      listener.accept(PATIENCE, small);
    }

    assertWorks(connect(adapter, PLAIN, listener.address(), listener, PLAIN));
    host.process().signal("TERM");
    host.process().exits(0);
  }

  private void launch(String heap) throws IOException {
    host = closeLater(Host.configured().launch(List.of("env", "JAVA_TOOL_OPTIONS=" + heap)));
  }
}
