package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.config.FabricSettings;
import java.util.Optional;

/**
 * What protects a link, as its handshake found. The keys that the two sides sign with are named by
 * their fingerprints.
 */
record Terms(int ourKey, int theirKey, boolean weAskedToEncrypt, boolean encrypted) {
  String describeKeys() {
    return "our daemon signs with key %08x, and the other with key %08x"
        .formatted(ourKey, theirKey);
  }

  /** Why a link on these terms may no longer stand, if so. */
  Optional<String> outdatedBy(FabricSettings settings) {
    if (settings.keyNamed(ourKey).isEmpty() || settings.keyNamed(theirKey).isEmpty()) {
      return Optional.of("a cluster key that it was made with has been removed");
    }
    return weAskedToEncrypt == settings.encrypts()
        ? Optional.empty()
        : Optional.of("fabric_encryption has changed");
  }
}
