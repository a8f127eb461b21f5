package io.mpxyd.conformance.run;

import java.time.Duration;

/**
 * How a case ended.
 *
 * @param detail for a failure, the requirement and what was seen; for a skip, the reason
 */
public record Result(Case of, Outcome outcome, String detail, Duration took) {
  public enum Outcome {
    PASSED,
    FAILED,
    SKIPPED
  }
}
