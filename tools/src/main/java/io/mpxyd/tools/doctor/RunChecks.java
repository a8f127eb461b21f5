package io.mpxyd.tools.doctor;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** Whether a verbs program finds its device, by running a small one as a user would. */
record RunChecks(Findings findings) {
  private static final String CHECK = "mpxy run";
  private static final String PROBE = "exec \"${LD_LIBRARY_PATH%%:*}/probe\"";
  private static final int PATIENCE_SECONDS = 30;

  /** The status of 'mpxy run' itself when it has no libraries, which the probe never gives. */
  private static final int NOT_SET_UP = 1;

  void check(Path socket) {
    String mpxy = System.getProperty("mpxyd.home") + "/bin/mpxy";
    ProcessBuilder builder =
        new ProcessBuilder(mpxy, "run", "--socket", socket.toString(), "sh", "-c", PROBE);
    builder.environment().put("MPXYD_DEBUG", "1");
    builder.environment().put("MPXYD_NO_BUILD", "1");
    try {
      Process probe = builder.redirectErrorStream(true).start();
      if (probe.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
        String said = new String(probe.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        judge(probe.exitValue(), said.replace("mpxy run: ", "").strip().replace("\n", "; "));
      } else {
        probe.destroyForcibly();
        findings.fail(CHECK, "a verbs program hangs: see the daemon's log and the host's load");
      }
    } catch (IOException noLauncher) {
      findings.skip(CHECK, "cannot start " + mpxy);
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
    }
  }

  private void judge(int status, String said) {
    switch (status) {
      case 0 -> findings.ok(CHECK, said);
      case NOT_SET_UP -> findings.note(CHECK, "only verbs programs need it, but " + said);
      default -> findings.fail(CHECK, "a verbs program ends with status " + status + ": " + said);
    }
  }
}
