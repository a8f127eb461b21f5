package io.mpxyd.daemon.config;

import java.nio.file.Path;

/** All that a running daemon is told, checked and resolved. */
public record Settings(
    HostSettings host,
    ProxySettings proxy,
    FabricSettings fabric,
    DeviceChoice device,
    VerbsSettings verbs,
    Quotas quotas) {
  /** With the default limits and verbs settings. */
  public Settings(HostSettings host, ProxySettings proxy, FabricSettings fabric) {
    this(host, proxy, fabric, DeviceChoice.NONE, VerbsSettings.DEFAULTS, Quotas.DEFAULTS);
  }

  /** A daemon for local clients only. */
  public static Settings localOnly(Path socket) {
    return new Settings(HostSettings.at(socket), ProxySettings.DEFAULTS, FabricSettings.NONE);
  }
}
