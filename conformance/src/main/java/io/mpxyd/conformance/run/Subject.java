package io.mpxyd.conformance.run;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What is under test.
 *
 * @param client a command for sh
 * @param codec a command for sh
 */
public record Subject(
    @Nullable Path socket, @Nullable Peer peer, @Nullable String client, @Nullable String codec) {
  /** A daemon's address, and the cluster key as a line of its key file. */
  public record Peer(InetSocketAddress address, String key) {
    @Override
    public String toString() {
      return address.toString();
    }
  }

  public boolean has(Need need) {
    return switch (need) {
      case SOCKET -> socket != null;
      case PEER -> peer != null;
      case CLIENT -> client != null;
      case CODEC -> codec != null;
    };
  }
}
