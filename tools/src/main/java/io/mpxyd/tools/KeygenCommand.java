package io.mpxyd.tools;

import io.mpxyd.daemon.config.KeyFile;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Failure;
import java.io.IOException;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "keygen", description = "Writes a new cluster key, for fabric_key_file.")
@SuppressWarnings("NullAway.Init") // picocli sets what is required.
final class KeygenCommand implements Runnable {
  @Parameters(paramLabel = "FILE", description = "Made with mode 0600; never overwritten.")
  private Path file;

  @Override
  public void run() {
    try {
      KeyFile.generate(file);
    } catch (IOException explained) {
      throw new Failure(String.valueOf(explained.getMessage()));
    }
    Console.result("wrote a new key to " + file + "; give every daemon of the cluster a copy");
  }
}
