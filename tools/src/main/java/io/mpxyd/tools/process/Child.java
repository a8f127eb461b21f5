package io.mpxyd.tools.process;

import io.mpxyd.tools.console.Failure;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;

/** A process of a {@link Cluster}. Its output is always read, so that it never blocks on it. */
public final class Child {
  private static final int KEPT_LINES = 1000;
  private static final int QUOTED_LINES = 5;
  private static final int STOP_SECONDS = 5;

  private final String name;
  private final Process process;
  private final Deque<String> lines = new ArrayDeque<>();
  private boolean outputEnded;

  Child(String name, Process process) {
    this.name = name;
    this.process = process;
    Thread reader = new Thread(this::readOutput, name);
    reader.setDaemon(true);
    reader.start();
  }

  public long pid() {
    return process.pid();
  }

  /** Sends the one line that the child gets. If it has died, the next wait says why. */
  public void tell(String line) {
    try {
      process.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
      process.getOutputStream().flush();
    } catch (IOException e) {
      add("it took no input: " + e.getMessage());
    }
  }

  /** Waits for a line with that label in it and returns the rest. Fails if the child ends first. */
  public synchronized String await(String label) {
    try {
      while (true) {
        for (String line : lines) {
          if (line.startsWith(Parent.ERROR)) {
            throw new Failure(name + " failed: " + line.substring(Parent.ERROR.length()));
          }
          if (line.contains(label)) {
            return line.substring(line.indexOf(label) + label.length());
          }
        }
        if (outputEnded) {
          throw endedEarly();
        }
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Failure("interrupted while waiting for " + name);
    }
  }

  private Failure endedEarly() throws InterruptedException {
    StringBuilder message = new StringBuilder(name + " ended with status " + process.waitFor());
    lines.stream()
        .skip(Math.max(0, lines.size() - QUOTED_LINES))
        .forEach(line -> message.append(" | ").append(line));
    return new Failure(message.toString());
  }

  /** SIGTERM. Unlike {@link Process#destroy}, this leaves the child's stdin open. */
  void askToStop() {
    process.toHandle().destroy();
  }

  void awaitStop() {
    process.onExit().completeOnTimeout(process, STOP_SECONDS, TimeUnit.SECONDS).join();
    process.destroyForcibly().onExit().join();
  }

  private void readOutput() {
    try (BufferedReader output = process.inputReader()) {
      for (String line = output.readLine(); line != null; line = output.readLine()) {
        add(line);
      }
    } catch (IOException e) {
      add("its output was lost: " + e.getMessage());
    }
    synchronized (this) {
      outputEnded = true;
      notifyAll();
    }
  }

  private synchronized void add(String line) {
    if (lines.size() == KEPT_LINES) {
      lines.remove();
    }
    lines.add(line);
    notifyAll();
  }
}
