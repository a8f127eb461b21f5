package io.mpxyd.conformance.run;

import java.util.List;
import java.util.Set;

/**
 * One check of one or more requirements.
 *
 * @param role what it tests, and so the option that selects it
 * @param needs the role, and what else must be given for it to run
 */
public record Case(List<String> requirements, String title, Need role, Set<Need> needs, Body body) {
  /** Passes by returning. */
  @FunctionalInterface
  public interface Body {
    void run(Trial trial) throws Exception;
  }

  public String name() {
    return String.join(" ", requirements) + ": " + title;
  }

  /** Whether a requirement such as LINK-12, or a whole document's, such as LINK, is among its. */
  public boolean checks(String selector) {
    return requirements.stream()
        .anyMatch(id -> id.equals(selector) || id.startsWith(selector + "-"));
  }
}
