package io.mpxyd.daemon.config;

import java.nio.file.Path;

/** All that a running daemon is told, checked and resolved. */
public record Settings(
    HostSettings host, ProxySettings proxy, FabricSettings fabric, Quotas quotas) {
  /** With the default limits. */
  public Settings(HostSettings host, ProxySettings proxy, FabricSettings fabric) {
    this(host, proxy, fabric, Quotas.DEFAULTS);
  }

  /** A daemon for local clients only. */
  public static Settings localOnly(Path socket) {
    return new Settings(HostSettings.at(socket), ProxySettings.DEFAULTS, FabricSettings.NONE);
  }
}
