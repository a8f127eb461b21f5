package io.mpxyd.test.examples;

import static io.mpxyd.test.examples.Example.DEADLINE;
import static io.mpxyd.test.examples.Example.soon;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.embedded.EmbeddedDaemon;
import io.mpxyd.examples.KeyValueClient;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.MessageChannel;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs each server on one daemon, and its clients on another. */
@Timeout(90)
class ExamplesTest {
  private static EmbeddedDaemon here;
  private static EmbeddedDaemon there;

  @BeforeAll
  static void startDaemons(@TempDir Path folder) throws IOException {
    here = Daemons.networked(folder);
    there = Daemons.networked(folder);
  }

  @AfterAll
  static void stopDaemons() {
    here.close();
    there.close();
  }

  @Test
  @Tag("slow")
  void theEchoServerAnswersBothFirstPrograms() throws Exception {
    try (Example server = Example.on(there, "EchoServer", 0);
        Example hello = Example.on(here, "Hello", server.address());
        Example zeroCopy = Example.on(here, "ZeroCopy", server.address());
        Adapter adapter = Daemons.attach(here);
        MessageChannel channel = MessageChannel.connect(adapter, server.address(), DEADLINE)) {
      byte[] large = new byte[3 << 20];
      new Random(1).nextBytes(large);
      channel.send(large);
      assertThat(Arrays.mismatch(channel.receive(DEADLINE), large)).isEqualTo(-1);
      assertThat(hello.result()).containsExactly("Hello, world");
      assertThat(zeroCopy.result()).containsExactly("Hello, region");
      assertThat(server.err()).isEmpty();
    }
  }

  @Test
  @Tag("slow")
  void localAndRemoteClientsNeverDrawTheSameNumber() throws Exception {
    try (Example server = Example.on(there, "CounterServer", 0);
        Example remote = Example.on(here, "CounterClient", server.address(), 300);
        Example local =
            Example.on(there, "CounterClient", Address.local(server.address().port()), 300)) {
      assertThat(
              Stream.concat(remote.result().stream(), local.result().stream()).map(Long::valueOf))
          .containsExactlyInAnyOrderElementsOf(LongStream.range(0, 600).boxed().toList());
      soon().until(() -> server.out().endsWith("the counter is 600\n"));
    }
  }

  @Test
  @Tag("slow")
  void lookupsSeeOnlyWholeValuesAndNeverGoBack() throws Exception {
    try (Example server = Example.on(there, "KeyValueServer", 0);
        // Aa and BB have one hash code.
        Example client =
            Example.on(
                here,
                "KeyValueClient",
                server.address(),
                "Aa=1",
                "BB=2",
                "Aa=3=4",
                "Aa",
                "BB",
                "C#");
        Adapter adapter = Daemons.attach(here)) {
      KeyValueClient writer = new KeyValueClient(adapter, server.address(), DEADLINE);
      KeyValueClient reader = new KeyValueClient(adapter, server.address(), DEADLINE);
      writer.put("key", value(0));
      CompletableFuture<Void> updates =
          CompletableFuture.runAsync(
              () -> IntStream.rangeClosed(1, 300).forEach(n -> writer.put("key", value(n))));
      for (int last = 0; !updates.isDone(); ) {
        String seen = reader.get("key").orElseThrow();
        int number = Integer.parseInt(seen.substring(0, 4));
        assertThat(seen).isEqualTo(value(number));
        assertThat(number).isGreaterThanOrEqualTo(last);
        last = number;
      }
      updates.join();
      assertThat(reader.get("key")).contains(value(300));
      assertThat(client.result()).containsExactly("Aa: 3=4", "BB: 2", "C#: (none)");

      assertThatHalfAnUpdateIsNoAnswer(adapter, server.address());
      assertThat(server.err()).isEmpty();
    }
  }

  /** A real race is too rare to rely on, so this serves a copy of the table, caught in one. */
  private static void assertThatHalfAnUpdateIsNoAnswer(Adapter adapter, Address store) {
    Endpoint server = adapter.connect(store, DEADLINE);
    RemoteRegion table = RemoteRegion.fromBytes(server.peerPrivateData());
    Region copy = adapter.allocate(table.length());
    server.postRead(0, copy, 0, (int) table.length(), table, 0);
    server.completions().take(Completion::requireSuccess, DEADLINE);

    Listener listener = adapter.listen(0);
    EndpointOptions options =
        EndpointOptions.defaults().privateData(copy.grant(Access.READ).handle().toBytes());
    CompletableFuture.runAsync(() -> listener.accept(DEADLINE, options));
    KeyValueClient reader = new KeyValueClient(adapter, listener.address(), Duration.ofSeconds(1));
    int at = ISO_8859_1.decode(copy.buffer()).toString().indexOf(value(300));

    copy.buffer().put(at, (byte) '9');
    assertThatThrownBy(() -> reader.get("key")).hasMessageContaining("never finished an update");
    copy.buffer().put(at, (byte) '0');
    assertThat(reader.get("key")).contains(value(300));
  }

  private static String value(int number) {
    return "%04d".formatted(number).repeat(50);
  }

  @Test
  void thePoolServerAnswersMoreClientsThanItHasBuffersAndStopsInOrder() throws Exception {
    try (Example server = Example.on(there, "PoolServer", 0, 600);
        Adapter adapter = Daemons.attach(here)) {
      CompletionQueue queue = adapter.createCompletionQueue(256);
      EndpointOptions options = EndpointOptions.defaults().completions(queue);
      Region answers = adapter.allocate(100 * 16);
      Address address = server.address();
      for (int n = 0; n < 100; n++) {
        Endpoint client = adapter.startConnect(address, DEADLINE, options.attachment(n));
        client.postReceive(n, answers, n * 16L, 16);
        client.post(new Request().send(n).inline(UTF_8.encode("client " + n)).unsignalled());
      }
      List<Object> answered = new ArrayList<>();
      List<Disconnect.Reason> endings = new ArrayList<>();
      CompletionHandler handler =
          new CompletionHandler() {
            @Override
            public void onCompletion(Completion done) {
              done.requireSuccess();
              assertThat(UTF_8.decode(answers.buffer(done.id() * 16, done.length())).toString())
                  .isEqualTo("CLIENT " + done.endpoint().attachment());
              answered.add(done.id());
            }

            @Override
            public void onDisconnect(Endpoint endpoint, Disconnect how) {
              endings.add(how.reason());
            }
          };
      while (answered.size() < 100) {
        queue.take(handler, DEADLINE);
      }
      server.terminate();
      soon().until(() -> queue.poll(handler) == 0 && endings.size() == 100);
      assertThat(endings).containsOnly(Disconnect.Reason.ORDERLY);
      assertThat(server.status()).isEqualTo(128 + 15);
      assertThat(server.err()).isEmpty();
    }
  }

  @Test
  @Tag("slow")
  void theSelectorServerAnswersAClientAndADatagram() throws Exception {
    try (Example server = Example.on(there, "SelectorServer", 0, 0);
        Example client = Example.on(here, "ZeroCopy", server.address());
        DatagramSocket udp = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
      assertThat(client.result()).containsExactly("HELLO, REGION");
      int port = Integer.parseInt(server.out().replaceAll("(?s).*UDP port ", "").strip());
      byte[] text = "hello".getBytes(UTF_8);
      DatagramPacket packet = new DatagramPacket(text, 5, InetAddress.getLoopbackAddress(), port);
      udp.setSoTimeout((int) DEADLINE.toMillis());
      udp.send(packet);
      udp.receive(packet);
      assertThat(text).asString(UTF_8).isEqualTo("HELLO");
      assertThat(server.err()).isEmpty();
    }
  }

  @Test
  @Tag("slow")
  void thePoolServerDropsASilentClientAndServesOn() throws Exception {
    try (Example server = Example.on(there, "PoolServer", 0, 1);
        Adapter adapter = Daemons.attach(here)) {
      Endpoint silent = adapter.connect(server.address(), DEADLINE);
      assertThatThrownBy(() -> silent.completions().take(Completion::requireSuccess, DEADLINE))
          .hasFieldOrPropertyWithValue("code", ErrorCode.ABORTED);
      Endpoint next = adapter.connect(server.address(), DEADLINE);
      next.post(new Request().receive(0));
      next.post(new Request().send(0).unsignalled());
      assertThat(next.completions().take(Completion::requireSuccess, DEADLINE)).isOne();
      assertThat(server.err()).isEmpty();
    }
  }
}
