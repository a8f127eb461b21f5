package io.mpxyd.tools;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Address;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.transfer.InputFile;
import io.mpxyd.tools.transfer.Receipt;
import io.mpxyd.tools.transfer.Sender;
import io.mpxyd.tools.transfer.Source;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "send",
    description = {
      "Sends one file to 'mpxy receive'.",
      "Succeeds only once the receiver has stored it and the checksums agree."
    })
@SuppressWarnings("NullAway.Init") // picocli sets what is required.
final class SendCommand implements Runnable {
  @Parameters(index = "0", paramLabel = "FILE", description = "A file, or a pipe.")
  private Path file;

  @Parameters(
      index = "1",
      paramLabel = "ADDRESS",
      description = "HOST[:DAEMON_PORT]/PORT, such as node2/7000, or local/PORT.")
  private Address address;

  @Mixin private final Attachment daemon = new Attachment();

  @Override
  public void run() {
    try (Source source = new InputFile(file);
        Adapter adapter = daemon.open("mpxy send")) {
      Console.progress("sending " + file + " to " + address);
      Receipt receipt = Sender.send(adapter, address, source);
      Console.result("sent " + receipt.figures() + ", SHA-256 " + receipt.sha256());
    }
  }
}
