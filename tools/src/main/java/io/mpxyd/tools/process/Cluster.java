package io.mpxyd.tools.process;

import io.mpxyd.daemon.config.KeyFile;
import io.mpxyd.tools.console.Failure;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Daemons on loopback and their clients. All of it goes on close, on a signal and on kill -9. */
public final class Cluster implements AutoCloseable {
  /** A daemon that may still be starting. */
  public record Node(Child daemon, Path socket) {
    public void awaitReady() {
      daemon.await("ready for clients");
    }
  }

  private final Thread onSignal = new Thread(this::stop, "cluster-stop");
  private final Path folder = Workspace.create();
  private final List<Child> children = new ArrayList<>();
  private boolean stopped;

  public Cluster() {
    Runtime.getRuntime().addShutdownHook(onSignal);
  }

  public Path folder() {
    return folder;
  }

  /**
   * Starts a daemon, without waiting for it.
   *
   * @param binding what {@link Cores#binding} gave, or nothing
   * @param networked whether it listens for other daemons of this cluster
   */
  public Node startDaemon(String letter, List<String> binding, boolean networked) {
    return startDaemon(letter, binding, networked, List.of("verbs_device none"));
  }

  /** Likewise, with further lines of configuration. */
  public synchronized Node startDaemon(
      String letter, List<String> binding, boolean networked, List<String> lines) {
    requireRunning();
    Path socket = folder.resolve(letter + ".sock");
    Path configuration = folder.resolve(letter + ".conf");
    List<String> settings = new ArrayList<>(lines);
    settings.add("socket_path " + socket);
    settings.add("lock_file " + folder.resolve(letter + ".pid"));
    settings.add("admin_socket_path none");
    settings.add("log_file stdout");
    try {
      if (networked) {
        settings.add("fabric_listen 127.0.0.1:0");
        settings.add("fabric_key_file " + key());
      }
      Files.write(configuration, settings);
    } catch (IOException e) {
      throw new Failure("cannot write in " + folder, e);
    }
    List<String> arguments = List.of("-P", "-O", configuration.toString());
    return new Node(start("daemon " + letter, binding, DaemonMain.class, arguments), socket);
  }

  private Path key() throws IOException {
    Path key = folder.resolve("cluster.key");
    if (!Files.exists(key)) {
      KeyFile.generate(key);
    }
    return key;
  }

  /** Starts a JVM like this one. Its main method must go through {@link Parent#serve}. */
  public synchronized Child start(
      String name, List<String> binding, Class<?> main, List<String> arguments) {
    requireRunning();
    List<String> command = new ArrayList<>(binding);
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.add("-D" + Parent.WORKSPACE_PROPERTY + "=" + folder);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(arguments);
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    // These are among the input arguments already.
    builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
    try {
      Child child = new Child(name, builder.start());
      children.add(child);
      return child;
    } catch (IOException e) {
      throw new Failure("cannot start " + name, e);
    }
  }

  private void requireRunning() {
    if (stopped) {
      throw new Failure("stopped by a signal");
    }
  }

  private synchronized void stop() {
    if (!stopped) {
      stopped = true;
      children.forEach(Child::askToStop);
      children.forEach(Child::awaitStop);
      Workspace.delete(folder);
    }
  }

  @Override
  public void close() {
    stop();
    try {
      Runtime.getRuntime().removeShutdownHook(onSignal);
    } catch (IllegalStateException exiting) {
      // The children died of the same signal, which is no failure to report.
      while (true) {
        LockSupport.park();
      }
    }
  }
}
