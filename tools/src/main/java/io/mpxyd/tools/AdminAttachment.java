package io.mpxyd.tools;

import io.mpxyd.channel.DaemonSocket;
import io.mpxyd.channel.SocketPaths;
import io.mpxyd.tools.console.Failure;
import io.mpxyd.tools.monitor.Observer;
import io.mpxyd.tools.monitor.Users;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of the subcommands that need the daemon's admin socket. */
final class AdminAttachment {
  @Mixin private final Attachment daemon = new Attachment();

  @Option(
      names = "--admin-socket",
      paramLabel = "PATH",
      description = "The daemon's admin socket. Default: the one that the daemon names.")
  private @Nullable Path adminSocket;

  /** The session has the name of whoever runs this, which is what the log and programs are told. */
  Observer open() {
    if (adminSocket != null) {
      return open(adminSocket);
    }
    try (Observer asked = Observer.open(daemon.socket(), "mpxy")) {
      String named = asked.snapshot().control().adminSocket();
      if (named.isEmpty()) {
        throw new Failure(
            asked + " has no admin socket: see its log, or set admin_socket_path, and restart it");
      }
      Observer admin = open(Path.of(named));
      if (!admin.process().equals(asked.process())) {
        admin.close();
        throw new Failure(
            "%s is another daemon's socket here: run this where %s runs".formatted(named, asked));
      }
      return admin;
    }
  }

  private static Observer open(Path path) {
    Observer admin;
    try {
      admin = new Observer(Observer.connect(List.of(path)));
    } catch (DaemonSocket.Unavailable failure) {
      throw new Failure(
          switch (failure.kind) {
            case DENIED -> "only root and the daemon's user may use its admin socket " + path;
            case ABSENT, DEAD ->
                "no daemon answers at the admin socket %s: run this on the daemon's host, outside any container, as root or the daemon's user"
                    .formatted(path);
            default -> String.valueOf(failure.getMessage());
          });
    }
    String sudoer = System.getenv().getOrDefault("SUDO_USER", "");
    try {
      admin.greet(
          sudoer.isEmpty()
              ? new Users().name(Integer.toUnsignedLong(SocketPaths.ownUid()))
              : sudoer + " through sudo");
      return admin;
    } catch (Failure failure) {
      admin.close();
      throw failure;
    }
  }
}
