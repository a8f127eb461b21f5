package io.mpxyd.embedded;

import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The real daemon, on threads of the caller's JVM: for tests, and for hosts that run one program.
 *
 * <pre>{@code
 * try (EmbeddedDaemon daemon = EmbeddedDaemon.start();
 *     Adapter adapter = Adapter.open(AdapterOptions.defaults().socket(daemon.socket()))) {
 *   Listener listener = adapter.listen(0);
 * }
 * }</pre>
 *
 * <p>A JVM may run several, each with its own ports. They log through SLF4J, handle no signals and
 * do not keep the JVM alive. Every call is thread-safe.
 */
public interface EmbeddedDaemon extends AutoCloseable {
  /**
   * Starts a daemon for local clients only, and returns once it serves them. It reads no file and
   * opens no network port. Its socket is in a new folder that only this user can enter: under
   * {@code java.io.tmpdir}, or under {@code /tmp} if that is unfit for a socket's short path.
   *
   * @throws UncheckedIOException with the cause and the remedy
   */
  static EmbeddedDaemon start() {
    return RunningDaemon.start(Optional.empty());
  }

  /**
   * Starts a daemon from a file such as {@code mpxyd.conf}, which can open it to other hosts.
   * Unless the file sets {@code socket_path}, the socket is private, as for {@link #start()}. The
   * keys of a daemon's own process have no effect: {@code log_file}, {@code log_level}, {@code
   * lock_file} and {@code metrics_listen}. It takes {@code mpxy evict} and {@code mpxy drain} only
   * if {@code admin_socket_path} names a path.
   *
   * @throws UncheckedIOException with the cause and the remedy, one line for each fault in the file
   */
  static EmbeddedDaemon start(Path configurationFile) {
    return RunningDaemon.start(Optional.of(configurationFile));
  }

  /**
   * Where programs attach: give it to {@code AdapterOptions.socket}, or as {@code MPXYD_SOCKET}.
   */
  Path socket();

  /**
   * Stops the daemon, frees its ports and removes its socket and private folder; its threads end
   * just after. Adapters that are still attached lose their daemon, so close them first. A second
   * call does nothing.
   *
   * @throws UncheckedIOException if the private folder cannot be removed
   */
  @Override
  void close();
}
