package io.mpxyd.daemon.config;

import static java.util.stream.Collectors.joining;

import io.mpxyd.protocol.link.Noise;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import javax.crypto.SecretKey;

/**
 * How the daemon meets other daemons.
 *
 * @param listen empty if it serves local clients only; never a wildcard. Port 0 picks a free port
 * @param aliases further addresses by which peers reach it
 * @param keys the cluster keys: the first signs, and all are accepted
 * @param encrypts false if it agrees to a link in clear with a peer that does too
 */
public record FabricSettings(
    List<InetSocketAddress> listen,
    List<InetSocketAddress> aliases,
    List<SecretKey> keys,
    boolean encrypts,
    PeerPolicy peers,
    int timeoutMs) {
  public static final FabricSettings NONE =
      new FabricSettings(List.of(), List.of(), List.of(), true, PeerPolicy.DEFAULT, 10_000);

  /** These settings, but for what only a restart can change. */
  public FabricSettings runningAt(List<InetSocketAddress> bound, int runningTimeoutMs) {
    return new FabricSettings(bound, aliases, keys, encrypts, peers, runningTimeoutMs);
  }

  /** Its fingerprint. */
  public int signingKey() {
    return fingerprint(keys.get(0));
  }

  public Optional<SecretKey> keyNamed(int fingerprint) {
    return keys.stream().filter(key -> fingerprint(key) == fingerprint).findFirst();
  }

  /** The fingerprints, in order. */
  public String keyNames() {
    return keys.stream().map(key -> "%08x".formatted(fingerprint(key))).collect(joining(", "));
  }

  private static int fingerprint(SecretKey key) {
    return Noise.fingerprint(key.getEncoded());
  }
}
