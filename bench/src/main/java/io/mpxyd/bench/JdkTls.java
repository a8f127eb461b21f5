package io.mpxyd.bench;

import io.mpxyd.bench.client.Client;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Starts the two ends of an SSLSocket, a core each, with a certificate made for the occasion. */
final class JdkTls {
  private static final String PASSWORD = "throwaway";

  private JdkTls() {}

  static Contender start(int largestBytes) throws IOException {
    Processes processes = new Processes();
    String store = processes.folder.resolve("keys.p12").toString();
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    List<String> generate = new ArrayList<>(List.of(keytool, "-genkeypair", "-keyalg", "EC"));
    generate.addAll(List.of("-dname", "CN=bench", "-keystore", store, "-storepass", PASSWORD));
    processes.start(0, Map.of(), generate).process().onExit().join();
    List<String> options = new ArrayList<>();
    for (String role : List.of("key", "trust")) {
      options.add("-Djavax.net.ssl.%sStore=%s".formatted(role, store));
      options.add("-Djavax.net.ssl.%sStorePassword=%s".formatted(role, PASSWORD));
    }
    String main = Client.class.getName();
    Processes.Child far =
        processes.start(1, Map.of(), Processes.java("", options, main, "tls", largestBytes, 0));
    String port = far.await(Client.ADDRESS);
    Processes.Child near =
        processes.start(0, Map.of(), Processes.java("", options, main, "tls", largestBytes, port));
    return new JavaContender("the JDK's SSLSocket", processes, List.of(near), far);
  }
}
