package io.mpxyd.test.tools;

import io.mpxyd.daemon.config.KeyFile;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Two daemon processes on loopback, started once for all the tests that ask for them. */
final class TwoHosts implements AutoCloseable {
  private final Path folder = Files.createTempDirectory("hosts-");
  private final List<Program> daemons;

  private TwoHosts() throws IOException {
    KeyFile.generate(folder.resolve("key"));
    daemons = List.of(start("near"), start("far"));
    daemons.forEach(daemon -> daemon.awaitErr("ready for clients"));
  }

  private Program start(String name) throws IOException {
    Path configuration =
        Files.write(
            folder.resolve(name + ".conf"),
            List.of(
                "socket_path " + folder.resolve(name),
                "lock_file " + folder.resolve(name + ".pid"),
                "log_file stderr",
                "fabric_listen 127.0.0.1:0",
                "fabric_key_file " + folder.resolve("key")));
    return Program.start(Program.ROOT.resolve("bin/mpxyd"), "-P", "-O", configuration);
  }

  Path near() {
    return folder.resolve("near");
  }

  Path far() {
    return folder.resolve("far");
  }

  Adapter openNear() {
    return Adapter.open(AdapterOptions.defaults().socket(near()));
  }

  Adapter openFar() {
    return Adapter.open(AdapterOptions.defaults().socket(far()));
  }

  /** Runs the other side of a test on a thread of its own. */
  static <T> Future<T> meanwhile(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Thread thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
    return task;
  }

  @Override
  public void close() throws IOException {
    for (Program daemon : daemons) {
      daemon.close();
    }
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.toList()) {
        Files.delete(file);
      }
    }
    Files.delete(folder);
  }

  static final class Shared implements ParameterResolver {
    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
      return parameter.getParameter().getType() == TwoHosts.class;
    }

    @Override
    public TwoHosts resolveParameter(ParameterContext parameter, ExtensionContext context) {
      return context
          .getRoot()
          .getStore(ExtensionContext.Namespace.GLOBAL)
          .getOrComputeIfAbsent(TwoHosts.class, key -> start(), TwoHosts.class);
    }

    private static TwoHosts start() {
      try {
        return new TwoHosts();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
