package io.mpxyd.tools;

import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Failure;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;

@Command(
    name = "decode",
    description = {
      "Prints captured MIX and MCM structures as JSON.",
      "Reads lines of STRUCT HEX on stdin, such as 'wrc_idata 000101ff', and prints one object for"
          + " each. A bad line is reported and skipped, and the exit status is then 1."
    })
final class DecodeCommand implements Callable<Integer> {
  private static final int LONGEST_LINE = 1 << 16;

  @Override
  public Integer call() {
    int status = ExitCode.OK;
    try (Reader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
      long number = 1;
      for (String line = readLine(in); line != null; line = readLine(in), number++) {
        try {
          if (!line.isBlank()) {
            Console.result(Decoder.decode(line));
          }
        } catch (IllegalArgumentException bad) {
          Console.progress("mpxy decode: line " + number + ": " + bad.getMessage());
          status = ExitCode.SOFTWARE;
        }
      }
    } catch (IOException e) {
      throw new Failure("cannot read standard input", e);
    }
    return status;
  }

  // BufferedReader's own would fill the heap when given a raw capture.
  private static @Nullable String readLine(Reader in) throws IOException {
    StringBuilder line = new StringBuilder();
    int next = in.read();
    for (; next >= 0 && next != '\n'; next = in.read()) {
      if (line.length() == LONGEST_LINE) {
        throw new Failure("a line has over 65536 characters: give text, one STRUCT HEX per line");
      }
      line.append((char) next);
    }
    return next < 0 && line.isEmpty() ? null : line.toString();
  }
}
