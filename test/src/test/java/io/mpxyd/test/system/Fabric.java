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
  TCP_IN_CLEAR {
    @Override
    Hosts start(String[] nearLines, String[] farLines) throws Exception {
      return TCP.start(with(CLEAR, nearLines), with(CLEAR, farLines));
    }
  },
  VERBS {
    @Override
    Hosts start(String[] nearLines, String[] farLines) throws Exception {
      return new Hosts(onDevice("rxe0", nearLines), onDevice("rxe1", farLines));
    }
  };

  private static final String CLEAR = "fabric_encryption off";

  /** The Soft-RoCE guest is slow, and runs only what nothing else can. */
  static List<Fabric> here() {
    if (System.getenv("SOFT_ROCE_GUEST") != null) {
      return List.of(VERBS);
    }
    boolean thorough = Boolean.parseBoolean(System.getenv("CI"));
    return thorough ? List.of(LOCAL, TCP, TCP_IN_CLEAR) : List.of(LOCAL, TCP);
  }

  private static String[] with(String line, String[] others) {
    return Stream.concat(Stream.of(line), Stream.of(others)).toArray(String[]::new);
  }

  private static Host onDevice(String device, String[] lines) throws Exception {
    // Emulation can stall a daemon for seconds, which must not make it fall back to tcp.
    String timeout = "fabric_timeout_ms " + (device.equals("none") ? 10_000 : 60_000);
    return Host.networked(with("verbs_device " + device, with(timeout, lines))).embed();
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

  /** The JDK's cipher allocates for each record. */
  boolean hasGarbageFreeEngine() {
    return this != TCP;
  }

  /** The lines are added to each daemon's configuration. */
  abstract Hosts start(String[] nearLines, String[] farLines) throws Exception;
}
