package io.mpxyd.conformance.run;

/** Fails a case: the subject did something other than what the requirement says. */
public final class Mismatch extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Mismatch(String what, String expected, String seen) {
    super(what + "\n  expected: " + expected + "\n      seen: " + seen);
  }
}
