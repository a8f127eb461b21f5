package io.mpxyd.tools;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.tools.streams.Forwarder;
import io.mpxyd.tools.streams.Guests;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

@Command(
    name = "forward",
    description = "Joins a local TCP port to an ADDRESS, or a PORT to a local TCP service.",
    customSynopsis = {
      "mpxy forward [OPTION]... [HOST:]TCP_PORT ADDRESS",
      "       mpxy forward [OPTION]... --listen PORT [HOST:]TCP_PORT"
    })
@SuppressWarnings("NullAway.Init") // picocli sets what is required.
final class ForwardCommand implements Runnable {
  @Parameters(
      index = "0",
      paramLabel = "[HOST:]TCP_PORT",
      converter = TcpConverter.class,
      description = "What to bind, or with --listen to dial. HOST is 127.0.0.1 unless given.")
  private InetSocketAddress tcp;

  @Parameters(
      index = "1",
      paramLabel = "ADDRESS",
      arity = "0..1",
      description = "Where each TCP connection leads, such as node2/7000.")
  private @Nullable Address address;

  @Option(
      names = "--listen",
      paramLabel = "PORT",
      converter = PortConverter.class,
      description = "Takes streams on that port of the daemon instead; 0 picks a free one.")
  private @Nullable Integer port;

  @Mixin private final Admission admission = new Admission();
  @Mixin private final Attachment daemon = new Attachment();
  @Spec private CommandSpec spec;

  @Override
  public void run() {
    if ((address == null) == (port == null)) {
      throw new ParameterException(spec.commandLine(), "give either an ADDRESS or --listen PORT");
    }
    Guests guests = admission.guests();
    try (Adapter adapter = daemon.open("mpxy forward")) {
      if (address != null) {
        Forwarder.fromTcp(adapter, tcp, address, guests);
      } else if (port != null) {
        Forwarder.toTcp(adapter.listen(port), tcp, guests);
      }
    }
  }

  static final class TcpConverter implements ITypeConverter<InetSocketAddress> {
    @Override
    public InetSocketAddress convert(String text) {
      int colon = text.lastIndexOf(':');
      int number = new PortConverter().convert(text.substring(colon + 1));
      InetSocketAddress address =
          new InetSocketAddress(colon <= 0 ? "127.0.0.1" : text.substring(0, colon), number);
      if (address.isUnresolved()) {
        throw new TypeConversionException(
            "the host in '" + text + "' is not known: check its name, or use an IP address");
      }
      return address;
    }
  }
}
