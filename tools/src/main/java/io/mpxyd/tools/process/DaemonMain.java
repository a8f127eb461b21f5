package io.mpxyd.tools.process;

import io.mpxyd.daemon.cli.Main;

/** The ordinary daemon, except that it does not outlive its parent. */
public final class DaemonMain {
  private DaemonMain() {}

  public static void main(String[] args) {
    Parent.serve(parent -> Main.main(args));
  }
}
