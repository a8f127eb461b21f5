package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.stats.Counter;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** The ways from one program to another. A new constant is held to every promise of the suite. */
enum Fabric {
  LOCAL {
    @Override
    Hosts start(String[] nearLines, String[] farLines) throws Exception {
      Host only = Host.configured(nearLines).embed();
      return new Hosts(only, only);
    }
  },
  TCP {
    @Override
    Hosts start(String[] nearLines, String[] farLines) throws Exception {
      return new Hosts(onDevice("none", nearLines), onDevice("none", farLines));
    }
  },
  VERBS {
    @Override
    Hosts start(String[] nearLines, String[] farLines) throws Exception {
      return new Hosts(onDevice("rxe0", nearLines), onDevice("rxe1", farLines));
    }
  };

  /** The Soft-RoCE guest is slow, and runs only what nothing else can. */
  static List<Fabric> here() {
    return System.getenv("SOFT_ROCE_GUEST") == null ? List.of(LOCAL, TCP) : List.of(VERBS);
  }

  private static Host onDevice(String device, String[] lines) throws Exception {
    // Emulation can stall a daemon for seconds, which must not make it fall back to tcp.
    String timeout = "fabric_timeout_ms " + (device.equals("none") ? 10_000 : 60_000);
    return Host.networked(
            Stream.concat(Stream.of("verbs_device " + device, timeout), Stream.of(lines))
                .toArray(String[]::new))
        .embed();
  }

  /** The daemon of the side that connects and that of the side that listens, which may be one. */
  record Hosts(Host near, Host far) implements AutoCloseable {
    @Override
    public void close() throws IOException {
      long fallbacks = near.count(Counter.VERBS_FALLBACKS);
      near.close();
      if (far != near) {
        far.close();
      }
      assertThat(fallbacks).as("fallbacks to tcp").isZero();
    }
  }

  /** The lines are added to each daemon's configuration. */
  abstract Hosts start(String[] nearLines, String[] farLines) throws Exception;
}
