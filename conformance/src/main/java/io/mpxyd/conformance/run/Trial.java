package io.mpxyd.conformance.run;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;

/** One run of one case: its subject, what it has opened, and the last bytes that it exchanged. */
public final class Trial {
  private static final int KEPT_MESSAGES = 8;

  private final Subject subject;
  private final Duration patience;
  private final Shared shared;
  private final Deque<AutoCloseable> owned = new ConcurrentLinkedDeque<>();
  private final Deque<Message> messages = new ArrayDeque<>();

  private static final class Message {
    final String label;
    final byte[] bytes;

    Message(String label, byte[] bytes) {
      this.label = label;
      this.bytes = bytes;
    }
  }

  Trial(Subject subject, Duration patience, Shared shared) {
    this.subject = subject;
    this.patience = patience;
    this.shared = shared;
  }

  /** For one who plays a client of that daemon outside the suite. */
  public static Trial at(Path socket, Duration patience) {
    return new Trial(new Subject(socket, null, null, null), patience, new Shared());
  }

  public Path socket() {
    return requireNonNull(subject.socket());
  }

  public Subject.Peer peer() {
    return requireNonNull(subject.peer());
  }

  public String clientCommand() {
    return requireNonNull(subject.client());
  }

  public String codecCommand() {
    return requireNonNull(subject.codec());
  }

  /** How long to wait for any one thing that must happen. */
  public Duration patience() {
    return patience;
  }

  /** Closes the resource when the case ends, the latest first. */
  public <T extends AutoCloseable> T own(T resource) {
    owned.push(resource);
    return resource;
  }

  /**
   * The run's one instance of a type, made by the first case to ask. If that fails, so does every
   * case that asks. An AutoCloseable is closed when the run ends.
   */
  public <T> T shared(Class<T> type, Callable<T> maker) throws Exception {
    return shared.get(type, maker);
  }

  /** Keeps a message, which must not change afterwards, for the report of a failure. */
  public synchronized void note(String label, byte[] bytes) {
    if (messages.size() == KEPT_MESSAGES) {
      messages.remove();
    }
    messages.add(new Message(label, bytes));
  }

  synchronized List<String> lastMessages() {
    return messages.stream().map(each -> each.label + ": " + Expect.hex(each.bytes)).toList();
  }

  /** Closes all, and throws the first failure. */
  public void end() throws Exception {
    AutoCloseable latest = owned.poll();
    if (latest != null) {
      try {
        latest.close();
      } finally {
        end();
      }
    }
  }
}
