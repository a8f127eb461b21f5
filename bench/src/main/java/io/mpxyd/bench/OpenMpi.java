package io.mpxyd.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Two ranks of windows.c on Debian's Open MPI, each on a core of its own, with no shared memory.
 */
final class OpenMpi implements Contender {
  private static final Map<String, String> OWN_TCP =
      Map.of(
          "OMPI_MCA_pml", "ob1", "OMPI_MCA_btl", "tcp,self", "OMPI_MCA_btl_tcp_if_include", "lo");

  private final Processes files = new Processes();
  private final Path program = Path.of(System.getProperty("project.root"), "bench/target/windows");
  private final @Nullable Device device;

  /** Without a device it uses its own TCP transport. */
  OpenMpi(@Nullable Device device) throws IOException {
    this.device = device;
    Path source = program.resolveSibling("../src/main/c/windows.c");
    List<String> build = List.of("mpicc.openmpi", "-O2", "" + source, "-o", "" + program);
    List<String> said = files.start(0, Map.of(), build).output().lines().toList();
    if (!said.isEmpty() || !Files.exists(program)) {
      throw new IOException("cannot build with Open MPI: apt-get install libopenmpi-dev\n" + said);
    }
  }

  @Override
  public String name() {
    return device == null ? "Open MPI tcp" : "Open MPI on " + device.name();
  }

  @Override
  public void warmUp(Work work, double seconds) throws IOException {
    if (device != null) {
      Device.warmUp(this, work, seconds);
    }
  }

  @Override
  public Sample sample(Work work, double seconds) throws IOException {
    return device == null ? run(work, seconds) : device.awake(() -> run(work, seconds));
  }

  private Sample run(Work work, double seconds) throws IOException {
    List<String> command = new ArrayList<>();
    // It must see both cores, or it takes the ranks for too many and makes them yield.
    command.addAll(List.of("taskset", "-c", "0,1", "mpirun.openmpi", "--allow-run-as-root"));
    command.addAll(List.of("--host", "localhost:2", "--bind-to", "none"));
    for (int core = 0; core < 2; core++) {
      command.addAll(core == 0 ? List.of() : List.of(":"));
      command.addAll(List.of("-n", "1", "taskset", "-c", "" + core));
      command.addAll(device == null ? List.of() : device.prefix(core));
      String kind = work.kind() == Kind.STREAM ? "stream" : "ping";
      command.addAll(List.of("" + program, kind, "" + work.bytes(), "" + seconds));
    }
    Processes.Child job = files.start(0, device == null ? OWN_TCP : Ucx.ONLY_VERBS, command);
    String[] figures = job.await("result ").split(" ", -1);
    job.process().onExit().join();
    long count = Long.parseLong(figures[0]);
    double took = Double.parseDouble(figures[1]);
    List<Double> micros = List.of(took / count / 2 * 1e6, Double.parseDouble(figures[2]));
    return new Sample(count, work.bytes(), took, 2 * took, micros); // Both sides spin.
  }

  @Override
  public void close() {
    files.close();
    if (device != null) {
      device.close();
    }
  }
}
