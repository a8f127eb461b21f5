package io.mpxyd.provider;

import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** How to attach to a daemon. Immutable: each method returns a changed copy. */
public final class AdapterOptions {
  private static final AdapterOptions DEFAULTS =
      new AdapterOptions(null, "", Duration.ofSeconds(10), false);

  final @Nullable Path socket;
  final String name;
  final Duration timeout;
  final boolean abortsStreams;

  private AdapterOptions(
      @Nullable Path socket, String name, Duration timeout, boolean abortsStreams) {
    this.socket = socket;
    this.name = name;
    this.timeout = timeout;
    this.abortsStreams = abortsStreams;
  }

  /** Finds the daemon by {@code MPXYD_SOCKET}, else {@code DAPL_MCM_PORT_ID}, else the defaults. */
  public static AdapterOptions defaults() {
    return DEFAULTS;
  }

  /** The daemon's socket: its {@code socket_path}. */
  public AdapterOptions socket(Path path) {
    return new AdapterOptions(path, name, timeout, abortsStreams);
  }

  /** What the daemon calls this program in its log and statistics; cut to 63 bytes of UTF-8. */
  public AdapterOptions name(String clientName) {
    return new AdapterOptions(socket, clientName, timeout, abortsStreams);
  }

  /**
   * How long the daemon may be silent during a call that has no time-out of its own; 10 seconds by
   * default. After that it counts as dead.
   */
  public AdapterOptions timeout(Duration daemonTimeout) {
    return new AdapterOptions(socket, name, daemonTimeout, abortsStreams);
  }

  /**
   * If this program exits with a {@link ByteStream} open, its peer gets a failure and not an end.
   */
  public AdapterOptions abortStreamsOnExit() {
    return new AdapterOptions(socket, name, timeout, true);
  }
}
