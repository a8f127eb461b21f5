package io.mpxyd.test.sim.core;

/**
 * A broken promise. It is an Error so that the daemon's guards against its own faults let it by.
 */
public final class Violation extends AssertionError {
  private static final long serialVersionUID = 1;

  public Violation(Object subject, String what) {
    super(subject + ": " + what);
  }

  public static void unless(boolean promise, Object subject, String what) {
    if (!promise) {
      throw new Violation(subject, what);
    }
  }
}
