package io.mpxyd.tools;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option of every subcommand that attaches to a running daemon. */
final class Attachment {
  @Option(
      names = "--socket",
      paramLabel = "PATH",
      description = "The daemon's socket. Default: MPXYD_SOCKET, else the daemon's default paths.")
  private @Nullable Path socket;

  boolean isGiven() {
    return socket != null;
  }

  @Nullable Path socket() {
    return socket;
  }

  Adapter open(String clientName) {
    AdapterOptions options = AdapterOptions.defaults().name(clientName).abortStreamsOnExit();
    return Adapter.open(socket == null ? options : options.socket(socket));
  }
}
