package io.mpxyd.daemon.config;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * A configuration without faults: the engine's settings, and those of the process around it.
 *
 * @param log empty if none is named
 * @param effective each key that has a value, sorted, as it would stand in a file
 * @param warnings what is probably a mistake
 * @param notes one for each key in the file that has no effect
 */
public record Configuration(
    Settings settings,
    Path lockFile,
    AdminPlace adminPlace,
    Optional<LogTarget> log,
    int logMask,
    Optional<InetSocketAddress> metricsListen,
    Map<String, String> effective,
    List<String> warnings,
    List<String> notes) {

  /** The effective settings as sorted {@code key value} lines, which load as a file. */
  public List<String> lines() {
    return effective.entrySet().stream()
        .map(each -> each.getKey() + " " + each.getValue())
        .toList();
  }

  /**
   * To which peers data goes encrypted, and under which keys, in a daemon that started with those.
   */
  public List<String> protection(Settings started) {
    FabricSettings fabric = settings.fabric();
    List<String> lines = new ArrayList<>();
    if (!started.fabric().listen().isEmpty()) {
      lines.add(
          fabric.encrypts()
              ? "data over tcp is encrypted, to every peer"
              : "data over tcp goes in clear to each peer that also has fabric_encryption off, and encrypted to the others");
      lines.add("the cluster keys' fingerprints, of which the first signs: " + fabric.keyNames());
    }
    if (!started.device().equals(DeviceChoice.NONE)) {
      lines.add("data goes in clear to each peer that verbs_device reaches");
    }
    return lines;
  }

  /** The keys that differ from those of a running daemon, and that it cannot change. */
  public List<String> needRestart(Configuration running) {
    return Keys.all().stream()
        .filter(key -> key.effect() == Key.Effect.ON_RESTART)
        .map(Key::name)
        .filter(name -> !Objects.equals(effective.get(name), running.effective.get(name)))
        .toList();
  }
}
