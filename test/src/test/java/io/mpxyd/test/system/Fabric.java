package io.mpxyd.test.system;

import java.io.IOException;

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
      return new Hosts(Host.networked(nearLines).embed(), Host.networked(farLines).embed());
    }
  };

  /** The daemon of the side that connects and that of the side that listens, which may be one. */
  record Hosts(Host near, Host far) implements AutoCloseable {
    @Override
    public void close() throws IOException {
      near.close();
      if (far != near) {
        far.close();
      }
    }
  }

  /** The lines are added to each daemon's configuration. */
  abstract Hosts start(String[] nearLines, String[] farLines) throws Exception;
}
