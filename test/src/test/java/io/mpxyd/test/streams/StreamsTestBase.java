package io.mpxyd.test.streams;

import static io.mpxyd.test.tools.Program.soon;

import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.Relay;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Starts a near daemon and a far one, which may be the same. */
abstract class StreamsTestBase extends SystemTestBase {
  static final int MIB = 1 << 20;
  static final String PASSWORD = "throwaway";

  Host near;
  Host far;

  /** What sockets call the far host. */
  String farHost;

  Relay relay;

  /** Two have one TCP port, as a cluster's daemons do. */
  void start(int daemons, String... lines) throws Exception {
    int port = Host.freeAddress().getPort();
    near = host("127.0.18.1:" + port, lines);
    far = daemons == 1 ? near : host("127.0.18.2:" + port, lines);
    farHost = daemons == 1 ? "127.0.0.1" : "127.0.18.2";
  }

  /** The near one dials the far one through the relay. */
  void startBehindRelay() throws Exception {
    relay = closeLater(new Relay());
    String open = "socket_mode 0666";
    near = host(IpAddresses.format(Host.freeAddress()), open);
    InetSocketAddress address = Host.freeAddress();
    far =
        host(
            IpAddresses.format(address),
            open,
            "fabric_alias " + relay.address(),
            "fabric_peers " + relay.address());
    relay.leadTo(address);
  }

  static byte[] bytes(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }

  static List<Row.Endpoint> rows(Host host) {
    return host.snapshot().all(Row.Endpoint.class);
  }

  /** Once its clients have gone, it must hold nothing of theirs. */
  static void awaitEmpty(Host host) {
    soon()
        .until(
            () -> host.snapshot().all(Row.Budget.class),
            all -> all.stream().allMatch(row -> row.used() == 0));
  }

  /** With a certificate for the far host. */
  Path keyStore(Path folder) throws Exception {
    Path store = folder.resolve("keys.p12");
    Path keytool = Path.of(System.getProperty("java.home"), "bin", "keytool");
    String options =
        "-genkeypair -keyalg EC -dname CN=far -ext san=ip:%s -storepass %s -keystore %s";
    Stream<String> words = Stream.of(options.formatted(farHost, PASSWORD, store).split(" "));
    closeLater(Program.start(Stream.concat(Stream.of(keytool), words).toArray())).exits(0);
    return store;
  }

  /** It trusts its own certificate. */
  static SSLContext tlsContext(Path file) throws Exception {
    KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, PASSWORD.toCharArray());
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    return context;
  }

  private Host host(String address, String... lines) throws Exception {
    Stream<String> all = Stream.concat(Stream.of("fabric_listen " + address), Stream.of(lines));
    return closeLater(Host.configured(all.toArray(String[]::new))).embed();
  }
}
