package io.mpxyd.tools;

import io.mpxyd.channel.NativeCalls;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.tools.PerfCommand.Topology;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Failure;
import io.mpxyd.tools.console.Units;
import io.mpxyd.tools.monitor.Host;
import io.mpxyd.tools.perf.Mode;
import io.mpxyd.tools.perf.Op;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point of bin/mpxy. */
@Command(
    subcommands = {
      DemoCommand.class,
      RunCommand.class,
      KeygenCommand.class,
      SendCommand.class,
      ReceiveCommand.class,
      CatCommand.class,
      ForwardCommand.class,
      PerfCommand.class,
      StatCommand.class,
      TopCommand.class,
      EvictCommand.class,
      DrainCommand.class,
      PingCommand.class,
      DoctorCommand.class,
      DecodeCommand.class
    })
public final class Mpxy extends BareMpxy {
  private static final Set<String> QUESTIONS = Set.of("stat", "top", "ping", "evict", "drain");

  private Mpxy() {}

  public static void main(String[] args) {
    // Scripts read the figures, so they keep their digits and their decimal point everywhere.
    Locale.setDefault(Locale.ROOT);
    String first = args.length == 0 ? "" : args[0];
    // These load while the arguments are read.
    CompletableFuture<?> bindings =
        QUESTIONS.contains(first)
            ? CompletableFuture.runAsync(() -> NativeCalls.problem())
            : CompletableFuture.completedFuture(null);
    int status =
        parserFor(first)
            .setExpandAtFiles(false)
            .registerConverter(Address.class, converter(Address::parse))
            .registerConverter(Host.class, converter(Host::parse))
            .registerConverter(Duration.class, converter(Units::parseSeconds))
            .registerConverter(Path.class, converter(Mpxy::path))
            .registerConverter(Mode.class, oneOf(Mode.values()))
            .registerConverter(Op.class, oneOf(Op.values()))
            .registerConverter(Topology.class, oneOf(Topology.values()))
            .setParameterExceptionHandler((mistake, ignored) -> wrongUsage(mistake))
            .setExecutionExceptionHandler(Mpxy::failed)
            .execute(args);
    bindings.join(); // Lest it leave a half-unpacked file.
    System.exit(status);
  }

  /** With only that command, if it is one: reading them all takes 0.1 s. */
  private static CommandLine parserFor(String name) {
    for (Class<?> command : Mpxy.class.getAnnotation(Command.class).subcommands()) {
      if (command.getSimpleName().toLowerCase(Locale.ROOT).equals(name + "command")) {
        return new CommandLine(new BareMpxy()).addSubcommand(command);
      }
    }
    return new CommandLine(new Mpxy());
  }

  /** Turns a parser's refusal into wrong usage, in the parser's own words. */
  static <T> ITypeConverter<T> converter(Function<String, T> parser) {
    return text -> {
      try {
        return parser.apply(text);
      } catch (IllegalArgumentException | ProxyException refused) {
        throw new TypeConversionException(refused.getMessage());
      }
    };
  }

  // picocli's own converter would offer the constants' Java names as well.
  private static <T> ITypeConverter<T> oneOf(T[] choices) {
    return text ->
        Arrays.stream(choices)
            .filter(choice -> text.equals(choice.toString()))
            .findAny()
            .orElseThrow(
                () ->
                    new TypeConversionException(
                        "'" + text + "' is not one of " + Arrays.toString(choices)));
  }

  private static Path path(String text) {
    if (text.isEmpty()) {
      throw new IllegalArgumentException("the name is empty");
    }
    // Java has put this in place of bytes that it could not decode, so it would use another name.
    if (text.contains("\uFFFD")) {
      throw new IllegalArgumentException(
          "'" + text + "' is not valid in this locale's encoding: rename it, or set LC_ALL");
    }
    return Path.of(text);
  }

  private static int wrongUsage(ParameterException mistake) {
    CommandLine command = mistake.getCommandLine();
    String name = command.getCommandSpec().qualifiedName();
    Console.progress(name + ": " + mistake.getMessage());
    UnmatchedArgumentException.printSuggestions(mistake, command.getErr());
    if (command.getSubcommands().isEmpty()) {
      Console.progress("Try '" + name + " --help'.");
    } else {
      command.usage(command.getErr());
    }
    return ExitCode.USAGE;
  }

  private static int failed(Exception failure, CommandLine command, ParseResult ignored)
      throws Exception {
    if (!(failure instanceof Failure || failure instanceof ProxyException)) {
      throw failure;
    }
    Console.progress(command.getCommandSpec().qualifiedName() + ": " + failure.getMessage());
    return ExitCode.SOFTWARE;
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"mpxy " + Mpxy.class.getPackage().getImplementationVersion()};
    }
  }
}
