package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.stream.Collectors;

/** A further Soft-RoCE device in the guest, whose cable a test may pull. It reaches only itself. */
public final class SpareDevice {
  public static final String NAME = "rxe9";

  private SpareDevice() {}

  /** Makes it, the first time. */
  public static void plugIn() {
    shell(
        """
        ip link show spare0 || {
          ip link add spare0 type veth peer name spare1
          ip address add 198.51.100.1/24 dev spare0
          ip link set spare0 up
          rdma link add rxe9 type rxe netdev spare0
        }
        ip link set spare1 up
        ip link set spare0 up
        until rdma link show rxe9/1 | grep -q ACTIVE; do sleep 0.1; done
        """);
  }

  public static void unplug() {
    shell("ip link set spare0 down");
  }

  public static void shell(String script) {
    try {
      Process shell =
          new ProcessBuilder("timeout", "60", "sh", "-ec", script)
              .redirectErrorStream(true)
              .start();
      String said = shell.inputReader().lines().collect(Collectors.joining("\n"));
      assertThat(shell.onExit().join().exitValue()).as(said).isZero();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
