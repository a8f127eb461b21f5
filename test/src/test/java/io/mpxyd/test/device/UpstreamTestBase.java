package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.Journal;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** A program and its daemon on rxe0, and scripted upstream peers on rxe1. */
abstract class UpstreamTestBase extends SystemTestBase {
  static final int BYTES = ScriptedRings.WINDOW_BYTES;

  static Host host;

  Adapter adapter;
  Region region;
  Endpoint endpoint;

  @BeforeAll
  static void startDaemon() throws Exception {
    host = daemon();
  }

  @AfterAll
  static void stopDaemon() throws IOException {
    host.close();
  }

  /** The lines replace the usual ones for the same keys. */
  static Host daemon(String... lines) throws Exception {
    Stream<String> usual =
        ScriptedPeer.DAEMON.stream()
            .filter(own -> Stream.of(lines).noneMatch(line -> line.startsWith(own.split(" ")[0])));
    return Host.configured(Stream.concat(usual, Stream.of(lines)).toArray(String[]::new)).embed();
  }

  @BeforeEach
  void attach() {
    attach(host);
  }

  void attach(Host to) {
    adapter = open(to);
    region = adapter.allocate(2L * BYTES);
  }

  ScriptedPeer peer(ScriptedPeer.Kind kind) throws IOException {
    return new ScriptedPeer(closeLater(new RealDevices()), kind);
  }

  /** Sets the endpoint. */
  ScriptedPeer connect(ScriptedPeer.Kind kind, boolean weAsk) throws IOException {
    ScriptedPeer peer = peer(kind);
    EndpointOptions options = PLAIN.privateData(new byte[] {1, 2});
    if (weAsk) {
      Address address = Address.ofMcmAddr(peer.address(), ScriptedPeer.PORT);
      endpoint = adapter.startConnect(address, PATIENCE, options);
      assertThat(peer.accept(new byte[] {3})).containsExactly(1, 2);
      Program.soon().until(() -> endpoint.peerPrivateData().length == 1);
    } else {
      endpoint = requestFrom(peer).startAccept(options);
      assertThat(peer.confirm()).containsExactly(1, 2);
    }
    assertThat(endpoint.peerPrivateData()).containsExactly(3);
    closeLater(endpoint::abort);
    return peer;
  }

  ConnectionRequest requestFrom(ScriptedPeer peer) {
    Listener listener = closeLater(adapter.listen(0));
    ask(peer, listener);
    return listener.awaitRequest(PATIENCE).orElseThrow();
  }

  void ask(ScriptedPeer peer, Listener listener) {
    int port = listener.address().port();
    peer.request(
        adapter.mcmAddress(port).orElseThrow().mcmAddr().orElseThrow(), port, new byte[] {3});
  }

  Journal.Entry next() {
    return seen(endpoint).next();
  }

  static ByteBuffer fill(ByteBuffer buffer, int seed) {
    byte[] bytes = new byte[buffer.capacity()];
    new Random(seed).nextBytes(bytes);
    return buffer.put(0, bytes);
  }
}
