package io.mpxyd.test.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs mcm-verbs/test on each build of the libraries. */
@Tag("slow")
@Timeout(ContractTest.SECONDS)
class ContractTest extends SystemTestBase {
  static final int SECONDS = 240;

  private static final String QEMU = "qemu-aarch64 -L /usr/aarch64-linux-gnu";

  @Test
  void theShippedLibrariesKeepItAcrossTwoDaemons() throws Exception {
    OrdinaryUser.libraries();
    TwoNetworks hosts = closeLater(new TwoNetworks());
    hosts.start();
    List<Object> command = new ArrayList<>(hosts.networks.inside(1));
    command.addAll(List.of("env", "CONTRACT_FAR_SOCKET=" + hosts.daemon(2).socket));
    command.addAll(List.of(Program.ROOT.resolve("bin/mpxy"), "run", "env"));

    passes(command, hosts.daemon(1), "", build("stock"), TwoNetworks.address(1));
  }

  // The thread sanitizer cannot start where the kernel spreads mappings as widely as it now may.
  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "address, env",
    "thread, TSAN_OPTIONS=atexit_sleep_ms=0 setarch -R",
    "aarch64, " + QEMU
  })
  void otherBuildsKeepItOnOneDaemon(String variant, String runner) throws Exception {
    OrdinaryUser.libraries();
    Host daemon = closeLater(Host.configured()).launch();
    Path folder = build(variant);

    passes(List.of("env", "LD_LIBRARY_PATH=" + folder), daemon, runner, folder, "127.0.0.1");
  }

  private Path build(String variant) throws Exception {
    Program script =
        closeLater(Program.start(Program.ROOT.resolve("mcm-verbs/test/build"), variant));
    return Path.of(script.exits(0).out().strip());
  }

  private void passes(List<Object> env, Host daemon, String runner, Path folder, String address)
      throws Exception {
    List<Object> command = new ArrayList<>(env);
    command.add(env.indexOf("env") + 1, "MPXYD_SOCKET=" + daemon.ready().socket);
    command.add("CONTRACT_DAEMON_PID=" + daemon.process().pid());
    command.addAll(List.of(("env " + runner).split(" ")));
    command.addAll(List.of(folder.resolve("contract"), "mpxy0", address));
    Program contract = closeLater(Program.start(command.toArray()));

    Program.soon().atMost(Duration.ofSeconds(SECONDS)).until(() -> !contract.isAlive());

    // Two cases earn these messages. Anything else there would be a sanitizer's.
    assertThat(contract.err().lines())
        .allMatch(
            line ->
                line.contains("not of the id's context") || line.contains("raise limit_regions"));
    assertThat(contract.out())
        .contains("ok the_daemons_death_flushes_and_is_fatal")
        .endsWith(" passed, 0 failed\n");
  }
}
