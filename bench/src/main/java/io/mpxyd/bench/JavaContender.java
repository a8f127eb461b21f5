package io.mpxyd.bench;

import io.mpxyd.bench.Contender.Work;
import io.mpxyd.bench.client.Client;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Long-lived clients of a product, with their daemons: some near ones, and one far one. */
final class JavaContender implements Contender {
  static final int PACED_PER_SECOND = 10_000;

  private static final double SLICE_SECONDS = 0.05;

  private final String name;
  private final Processes processes;
  private final List<Processes.Child> near;
  private final Processes.Child far;
  private final Map<Work, Double> messagesPerSecond = new HashMap<>();

  JavaContender(String name, Processes processes, List<Processes.Child> near, Processes.Child far)
      throws IOException {
    this.name = name;
    this.processes = processes;
    this.near = near;
    this.far = far;
    for (Processes.Child client : near) {
      client.await(Client.READY);
    }
    far.await(Client.READY);
    processes.signal("STOP");
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void warmUp(Work work, double seconds) throws IOException {
    processes.signal("CONT");
    for (long start = System.nanoTime(); System.nanoTime() - start < seconds * 1e9; ) {
      run(work, SLICE_SECONDS);
    }
    processes.signal("STOP");
  }

  @Override
  public Sample sample(Work work, double seconds) throws IOException {
    processes.signal("CONT");
    run(work, SLICE_SECONDS);
    run(work, SLICE_SECONDS);
    Sample sample = run(work, seconds);
    processes.signal("STOP");
    return sample;
  }

  /** With no warm-up. */
  Sample firstSecond(Work work) throws IOException {
    processes.signal("CONT");
    long start = System.nanoTime();
    long messages = 0;
    while (System.nanoTime() - start < 1e9) {
      messages += run(work, 2 * SLICE_SECONDS).messages();
    }
    return new Sample(messages, work.bytes(), (System.nanoTime() - start) / 1e9, 0, List.of());
  }

  /** Both sides must know the count beforehand, so it follows from the last run's rate. */
  private Sample run(Work work, double seconds) throws IOException {
    double rate =
        work.kind() == Kind.PACED ? PACED_PER_SECOND : messagesPerSecond.getOrDefault(work, 1000.0);
    long each = (long) Math.ceil(rate * seconds / near.size());
    String nearWork =
        switch (work.kind()) {
          case STREAM -> "stream";
          case PING_PONG -> "ping";
          case PACED -> "paced";
        };
    double cpuBefore = processes.cpuSeconds();
    far.tell(command(work.kind() == Kind.STREAM ? "sink" : "echo", work, each * near.size()));
    for (Processes.Child client : near) {
      client.tell(command(nearWork, work, each));
    }
    long start = Long.MAX_VALUE;
    long end = Long.MIN_VALUE;
    List<Double> micros = List.of();
    for (Processes.Child client : near) {
      long[] answer =
          Arrays.stream(client.await(Client.DONE).split(" ", -1))
              .mapToLong(Long::parseLong)
              .toArray();
      start = Math.min(start, answer[0]);
      end = Math.max(end, answer[1]);
      micros = Arrays.stream(answer).skip(2).mapToObj(roundTrip -> roundTrip / 2e3).toList();
    }
    far.await(Client.DONE);
    double cpu = processes.cpuSeconds() - cpuBefore;
    Sample sample = new Sample(each * near.size(), work.bytes(), (end - start) / 1e9, cpu, micros);
    messagesPerSecond.put(work, sample.millionsPerSecond() * 1e6);
    return sample;
  }

  private static String command(String workload, Work work, long count) {
    return workload + " " + work.bytes() + " " + count + " " + 1_000_000_000 / PACED_PER_SECOND;
  }

  @Override
  public void close() {
    processes.close();
  }
}
