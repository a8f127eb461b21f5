package io.mpxyd.daemon.config;

import java.net.InetSocketAddress;
import java.util.List;

/**
 * How the daemon meets other daemons.
 *
 * @param listen empty if it serves local clients only; never a wildcard. Port 0 picks a free port
 * @param aliases further addresses by which peers reach it
 * @param keys the cluster keys: the first signs, and all are accepted
 */
public record FabricSettings(
    List<InetSocketAddress> listen,
    List<InetSocketAddress> aliases,
    List<javax.crypto.SecretKey> keys,
    PeerPolicy peers,
    int timeoutMs) {
  public static final FabricSettings NONE =
      new FabricSettings(List.of(), List.of(), List.of(), PeerPolicy.DEFAULT, 10_000);
}
