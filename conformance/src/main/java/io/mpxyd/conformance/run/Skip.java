package io.mpxyd.conformance.run;

/** Ends a case without a verdict: the subject, as it is set up, cannot be put to this test. */
public final class Skip extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Skip(String reason) {
    super(reason);
  }
}
