package io.mpxyd.test.service;

import static io.mpxyd.test.service.Host.read;
import static io.mpxyd.test.service.Host.soon;
import static io.mpxyd.test.service.Installation.CHECKOUT;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.test.service.Host.Outcome;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class InitTest extends ServiceTestBase {
  @Test
  void everyVerbDoesItsJobAndGivesTheLsbCode() throws Exception {
    assertCode("dance", 2);
    assertCode("status", 3);
    assertCode("stop", 0);
    assertCode("reload", 7);
    assertCode("condrestart", 0);
    assertCode("force-reload", 0);
    assertThat(host.lock).doesNotExist();

    assertCode("start", 0);
    long first = host.pid();
    assertCode("start", 0);
    assertThat(host.init("status").out()).contains("process " + first);
    assertCode("reload", 0);
    soon().until(() -> read(host.log).contains("reloaded"));

    host.configure("mcm_depth 0");
    assertCode("reload", 6);
    soon().until(() -> read(host.log).contains("reload failed"));
    assertCode("restart", 6);
    assertThat(host.pid()).as("a bad file costs no running daemon").isEqualTo(first);
    host.configure("");
    assertCode("try-restart", 0);
    assertThat(host.pid()).isNotEqualTo(first);
    host.attach().close();

    assertCode("stop", 0);
    assertThat(host.socket).doesNotExist();
  }

  private void assertCode(String verb, int code) throws Exception {
    Outcome outcome = host.init(verb);
    assertThat(outcome.status()).as("%s: %s", verb, outcome).isEqualTo(code);
  }

  @Test
  void systemdFindsNoFaultInTheUnit() throws Exception {
    requireProgram("systemd-analyze");
    String unit = installation + "/init/mpxyd.service";
    Outcome outcome = host.run(List.of("systemd-analyze", "verify", unit), Map.of());
    assertThat(outcome.status()).as("%s", outcome).isZero();
    // An unknown setting is only a warning, and the host's own units may have some too.
    assertThat(outcome.out() + outcome.err()).doesNotContain("mpxyd.service");
  }

  /** systemd's default is to give up after five starts in ten seconds. */
  @Test
  void theUnitGoesOnStartingADaemonWhoseAddressIsLate() throws Exception {
    String[] sections = read(installation.resolve("init/mpxyd.service")).split("\\[Service]");
    assertThat(sections[0].lines()).contains("StartLimitIntervalSec=0");
    assertThat(sections[1].lines()).contains("Restart=on-failure");
  }

  @Test
  void shellcheckFindsNoFaultInTheScripts() throws Exception {
    requireProgram("shellcheck");
    String scripts =
        "bin/* init/mpxyd packaging/src/deb/control/p* test/packages/*.sh .ci/run"
            + " mcm-verbs/build mcm-verbs/libraries mcm-verbs/test/build examples/cuda/run"
            + " test/full test/src/test/resources/mpi/[dns]*"
            + " test/launch.sh test/simulate test/soak test/soft-roce/* test/models/check bench/scale";
    String check = "cd \"$0\" && shellcheck --external-sources " + scripts;
    assertThat(host.run(List.of("sh", "-c", check, CHECKOUT.toString()), Map.of()))
        .isEqualTo(new Outcome(0, "", ""));
  }
}
