package io.mpxyd.bench;

import java.io.IOException;
import java.util.List;

/** mpxy0 on two hosts: a daemon on each core, which is stopped while nothing runs on it. */
final class Device implements AutoCloseable {
  interface Run<T> {
    T run() throws IOException;
  }

  private final Mpxyd mpxyd;
  private final Processes processes = new Processes();
  private final List<Mpxyd.Daemon> daemons;

  Device(Mpxyd mpxyd) throws IOException {
    this.mpxyd = mpxyd;
    daemons = mpxyd.startDaemons(processes, 0, 1);
    processes.signal("STOP");
  }

  String name() {
    return mpxyd.name();
  }

  /** What to put in front of a program on that core. */
  List<String> prefix(int core) {
    return List.of(mpxyd.mpxy(), "run", "--socket", daemons.get(core).socket().toString());
  }

  <T> T awake(Run<T> run) throws IOException {
    processes.signal("CONT");
    T result = run.run();
    processes.signal("STOP");
    return result;
  }

  /** Runs a contender on it until the daemons' compilers have done their work. */
  static void warmUp(Contender contender, Contender.Work work, double seconds) throws IOException {
    for (long start = System.nanoTime(); System.nanoTime() - start < seconds * 1e9; ) {
      contender.sample(work, seconds / 2);
    }
  }

  @Override
  public void close() {
    processes.close();
  }
}
