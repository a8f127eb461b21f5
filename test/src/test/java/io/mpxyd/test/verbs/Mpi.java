package io.mpxyd.test.verbs;

import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.nio.file.Files;
import java.nio.file.Path;

/** An MPI as its distribution has it. .ci/run installs them. */
enum Mpi {
  DEBIAN_OPEN_MPI("mpirun.openmpi", "mpicc.openmpi"),
  DEBIAN_MPICH("mpirun.mpich", "mpicc.mpich"),
  CONDA_OPEN_MPI("openmpi"),
  CONDA_MPICH("mpich"),
  CONDA_MPICH_ON_LIBFABRIC("mpich");

  static final String CONDA = "/opt/mpxyd-tests/";

  /** Whether to run what takes too long for every build, as test/full asks. */
  static final boolean FULL = Boolean.getBoolean("mpi.full");

  private final String launcher;
  private final String compiler;

  Mpi(String launcher, String compiler) {
    this.launcher = "/usr/bin/" + launcher;
    this.compiler = compiler + " \"$@\"";
  }

  /** Its own mpicc would need conda's compiler. */
  Mpi(String environment) {
    String prefix = CONDA + environment;
    launcher = prefix + "/bin/mpirun";
    compiler = "cc \"$@\" -I%s/include -L%1$s/lib -Wl,-rpath,%1$s/lib -lmpi".formatted(prefix);
  }

  /** The shell's command that runs job.c with so many ranks on each host. */
  String job(Nodes nodes, int hosts, int ranksEach, String arguments) throws Exception {
    SystemTestBase.need(Files.isExecutable(Path.of(launcher)), launcher);
    Path job = nodes.user.home.resolve(name());
    if (!Files.exists(job)) {
      Path source = Nodes.RESOURCES.resolve("job.c");
      try (Program cc = Program.start("sh", "-c", compiler, "-", "-O3", source, "-o", job)) {
        cc.exits(0);
      }
    }
    return command(hosts, ranksEach, "./" + name() + " " + arguments);
  }

  String command(int hosts, int ranksEach, String program) {
    StringBuilder list = new StringBuilder("node1:" + ranksEach);
    for (int host = 2; host <= hosts; host++) {
      list.append(",node").append(host).append(':').append(ranksEach);
    }
    return "%smpxy run %s -n %d --host %s %s"
        .formatted(
            this == CONDA_MPICH_ON_LIBFABRIC ? "MPIR_CVAR_CH4_NETMOD=ofi " : "",
            launcher,
            hosts * ranksEach,
            list,
            program);
  }
}
