package io.mpxyd.test.sim;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Keeps the simulated daemons' errors out of the build's output. */
abstract class SimulationTestBase {
  private DaemonLog silence;

  @BeforeEach
  void silenceDaemons() {
    silence = DaemonLog.silence();
  }

  @AfterEach
  void restoreLog() {
    silence.close();
  }
}
