package io.mpxyd.conformance;

import io.mpxyd.conformance.run.Subject;
import io.mpxyd.embedded.EmbeddedDaemon;
import io.mpxyd.protocol.IpAddresses;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** Our daemon on loopback, with a private socket and a key that no one else has. */
public final class OwnDaemon implements AutoCloseable {
  private final EmbeddedDaemon daemon;
  private final Subject.Peer peer;

  private OwnDaemon(EmbeddedDaemon daemon, Subject.Peer peer) {
    this.daemon = daemon;
    this.peer = peer;
  }

  /** Starts it with further lines of configuration. */
  public static OwnDaemon start(String... settings) throws IOException {
    byte[] secret = new byte[32];
    new SecureRandom().nextBytes(secret);
    Subject.Peer peer = new Subject.Peer(freeAddress(), HexFormat.of().formatHex(secret));
    Path key = Files.createTempFile("mpxy-conformance-", ".key");
    Path configuration = Files.createTempFile("mpxy-conformance-", ".conf");
    try {
      Files.writeString(key, peer.key() + "\n");
      List<String> lines = new ArrayList<>(List.of(settings));
      lines.add("fabric_listen " + IpAddresses.format(peer.address()));
      lines.add("fabric_key_file " + key);
      lines.add("verbs_device none");
      lines.add("limit_watched_rings 8/1024");
      lines.add("admin_socket_path /tmp/" + key.getFileName() + ".admin");
      Files.write(configuration, lines);
      return new OwnDaemon(EmbeddedDaemon.start(configuration), peer);
    } finally {
      Files.delete(key);
      Files.delete(configuration);
    }
  }

  private static InetSocketAddress freeAddress() throws IOException {
    try (ServerSocket probe = new ServerSocket()) {
      probe.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      return new InetSocketAddress(probe.getInetAddress(), probe.getLocalPort());
    }
  }

  public Subject subject() {
    return new Subject(daemon.socket(), peer, null, null);
  }

  @Override
  public void close() {
    daemon.close();
  }
}
