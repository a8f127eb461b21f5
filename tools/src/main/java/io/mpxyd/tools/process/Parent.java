package io.mpxyd.tools.process;

import io.mpxyd.provider.ProxyException;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Failure;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A child's view of the process that started it. Its stdin is a pipe that the parent never closes,
 * so the end of it means that the parent was killed: the child then tidies up and leaves.
 */
public final class Parent {
  static final String WORKSPACE_PROPERTY = "mpxy.workspace";
  static final String ERROR = "error: ";

  private final CompletableFuture<String> firstLine = new CompletableFuture<>();

  private Parent() {}

  /** Runs a child's work while watching the parent, which is told of a failure. */
  public static void serve(Consumer<Parent> work) {
    Locale.setDefault(Locale.ROOT);
    Parent parent = new Parent();
    Thread watcher = new Thread(parent::watch, "parent-watcher");
    watcher.setDaemon(true);
    watcher.start();
    try {
      work.accept(parent);
    } catch (Failure | ProxyException failure) {
      Console.progress(ERROR + failure.getMessage());
      System.exit(1);
    }
  }

  /** Waits for the line of {@link Child#tell}. */
  public String awaitLine() {
    return firstLine.join();
  }

  /** Answers {@link Child#await}. */
  public void report(String label, String text) {
    Console.result(label + text);
  }

  private void watch() {
    try (BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        firstLine.complete(line);
      }
    } catch (IOException e) {
      Console.progress(ERROR + "lost the parent: " + e);
    }
    Workspace.delete(Path.of(System.getProperty(WORKSPACE_PROPERTY)));
    System.exit(1);
  }
}
