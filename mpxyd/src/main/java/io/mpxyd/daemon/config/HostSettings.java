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
 */
public record HostSettings(
    Path socket,
    @Nullable String socketGroup,
    int socketMode,
    int acceptBacklog,
    boolean polls,
    OptionalInt cpu) {
  public static HostSettings at(Path socket) {
    return new HostSettings(socket, null, 0660, 240, true, OptionalInt.empty());
  }
}
