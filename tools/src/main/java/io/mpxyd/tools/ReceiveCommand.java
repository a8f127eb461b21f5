package io.mpxyd.tools;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Listener;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.transfer.Receipt;
import io.mpxyd.tools.transfer.Receiver;
import io.mpxyd.tools.transfer.Sink;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "receive", description = "Waits for one file from 'mpxy send'.")
@SuppressWarnings("NullAway.Init") // picocli sets what is required.
final class ReceiveCommand implements Runnable {
  @Option(
      names = "--port",
      required = true,
      paramLabel = "N",
      converter = PortConverter.class,
      description = "The daemon's port to listen on; 0 picks a free one.")
  private int port;

  @Option(
      names = "--out",
      required = true,
      paramLabel = "FILE",
      description = "Appears, or is replaced, only when it is whole and its checksum agrees.")
  private Path out;

  @Mixin private final Attachment daemon = new Attachment();

  @Override
  public void run() {
    try (Sink sink = Sink.at(out);
        Adapter adapter = daemon.open("mpxy receive");
        Listener listener = adapter.listen(port)) {
      Console.progress("listening on " + listener.address());
      Receipt receipt = Receiver.receive(adapter, listener, sink);
      Console.result("received " + receipt.figures() + ", SHA-256 " + receipt.sha256());
    }
  }
}
