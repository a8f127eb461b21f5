package io.mpxyd.conformance.run;

import java.util.Locale;

/** Something that a case must be given, named as the option that gives it. */
public enum Need {
  SOCKET,
  PEER,
  CLIENT,
  CODEC;

  public String option() {
    return "--" + name().toLowerCase(Locale.ROOT);
  }
}
