package io.mpxyd.tools;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.ByteStream;
import io.mpxyd.provider.Listener;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.streams.Cat;
import io.mpxyd.tools.streams.Guests;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "cat", description = "Joins standard input and output to a stream, like netcat.")
@SuppressWarnings("NullAway.Init") // picocli sets the spec.
final class CatCommand implements Runnable {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  @Parameters(paramLabel = "ADDRESS", arity = "0..1", description = "Such as node2/7000.")
  private @Nullable Address address;

  @Option(
      names = "--listen",
      paramLabel = "PORT",
      converter = PortConverter.class,
      description = "Waits for one peer on that port of the daemon instead; 0 picks a free one.")
  private @Nullable Integer port;

  @Mixin private final Admission admission = new Admission();
  @Mixin private final Attachment daemon = new Attachment();
  @Spec private CommandSpec spec;

  @Override
  public void run() {
    if ((address == null) == (port == null) || (port == null && admission.isGiven())) {
      throw new ParameterException(
          spec.commandLine(), "give either an ADDRESS, or --listen PORT and any --allow");
    }
    Guests guests = admission.guests();
    try (Adapter adapter = daemon.open("mpxy cat")) {
      if (address != null) {
        Cat.join(Guests.visit(adapter, address, PATIENCE));
      } else if (port != null) {
        Cat.join(awaitPeer(adapter.listen(port), guests));
      }
    }
  }

  private static ByteStream awaitPeer(Listener listener, Guests guests) {
    try (listener) {
      Console.progress("listening on " + listener.address());
      return guests.awaitOne(listener);
    }
  }
}
