package io.mpxyd.daemon.config;

import java.nio.file.Path;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * How the daemon uses its host.
 *
 * @param socketGroup null for the daemon's own group
 * @param polls whether the engine stays awake for a while after work, instead of sleeping at once
 * @param cpu the core that the engine thread is bound to, if any
 * @param movers how many threads help it with bulk; empty to go by the cores
 */
public record HostSettings(
    Path socket,
    @Nullable String socketGroup,
    int socketMode,
    int acceptBacklog,
    boolean polls,
    OptionalInt cpu,
    OptionalInt movers) {
  /** More would wait for the memory, or for the engine. */
  private static final int MOST_MOVERS = 8;

  public static HostSettings at(Path socket) {
    return new HostSettings(
        socket, null, 0660, 240, true, OptionalInt.empty(), OptionalInt.empty());
  }

  /** The JVM's count of cores follows the affinity mask and a cgroup's quota. */
  public int moverCount() {
    return movers.orElse(Math.min(Runtime.getRuntime().availableProcessors() / 2, MOST_MOVERS));
  }
}
