package io.mpxyd.test.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test an installation and a host of its own. */
@Timeout(120)
public abstract class ServiceTestBase {
  @TempDir Path scratch;
  Path installation;
  Host host;

  @BeforeEach
  void install() throws IOException {
    installation = Installation.at(scratch.resolve("opt"));
    host = new Host(installation, scratch.resolve("a"));
  }

  @AfterEach
  void endProcesses() throws IOException {
    host.close();
  }

  /** Skips the test for a user, and fails it in CI. */
  public static void require(boolean present, String what) {
    if (Boolean.parseBoolean(System.getenv("CI"))) {
      assertThat(present).as("CI must provide " + what).isTrue();
    }
    assumeTrue(present, "needs " + what);
  }

  public static void requireProgram(String name) {
    require(
        Arrays.stream(System.getenv("PATH").split(":"))
            .anyMatch(folder -> Files.isExecutable(Path.of(folder, name))),
        name);
  }
}
