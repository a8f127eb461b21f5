package io.mpxyd.conformance.run;

import io.mpxyd.conformance.run.Result.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/** Runs cases, several at a time. Each wait of a case has a deadline, so every case ends. */
public final class Runner {
  private static final int AT_ONCE = 16;

  private final Subject subject;
  private final Duration patience;
  private final Shared shared = new Shared();

  private Runner(Subject subject, Duration patience) {
    this.subject = subject;
    this.patience = patience;
  }

  /** Reports and returns the results in the order of the cases. */
  public static List<Result> run(
      List<Case> cases, Subject subject, Duration patience, Consumer<Result> report) {
    Runner runner = new Runner(subject, patience);
    ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE);
    try {
      List<CompletableFuture<Result>> running =
          cases.stream()
              .map(each -> CompletableFuture.supplyAsync(() -> runner.run(each), threads))
              .toList();
      List<Result> results = new ArrayList<>();
      for (CompletableFuture<Result> each : running) {
        results.add(each.join());
        report.accept(each.join());
      }
      return results;
    } finally {
      threads.shutdownNow();
      runner.shared.end();
    }
  }

  private Result run(Case each) {
    for (Need need : each.needs()) {
      if (!subject.has(need)) {
        return new Result(each, Outcome.SKIPPED, "needs " + need.option() + " too", Duration.ZERO);
      }
    }
    long start = System.nanoTime();
    Trial trial = new Trial(subject, patience, shared);
    try (AutoCloseable end = trial::end) {
      each.body().run(trial);
    } catch (Skip skip) {
      return new Result(each, Outcome.SKIPPED, String.valueOf(skip.getMessage()), since(start));
    } catch (Exception failure) {
      return new Result(each, Outcome.FAILED, explain(each, trial, failure), since(start));
    }
    return new Result(each, Outcome.PASSED, "", since(start));
  }

  private static Duration since(long start) {
    return Duration.ofNanos(System.nanoTime() - start);
  }

  private static String explain(Case failed, Trial trial, Exception failure) {
    List<String> lines = new ArrayList<>();
    for (String id : failed.requirements()) {
      Specification.find(id).ifPresent(requirement -> lines.add(id + " " + requirement.text()));
    }
    lines.add(
        failure instanceof Mismatch ? String.valueOf(failure.getMessage()) : failure.toString());
    List<String> messages = trial.lastMessages();
    if (!messages.isEmpty()) {
      lines.add("the last messages:");
      messages.forEach(message -> lines.add("  " + message));
    }
    return String.join("\n", lines);
  }
}
