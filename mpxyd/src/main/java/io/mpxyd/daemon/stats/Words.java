package io.mpxyd.daemon.stats;

import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The words by which statistics name states, stalls and causes. */
public final class Words {
  private static final Map<Enum<?>, String> KNOWN = new ConcurrentHashMap<>();

  private Words() {}

  /** The constant's name in small letters. All rows share one copy of it. */
  public static String of(Enum<?> constant) {
    return KNOWN.computeIfAbsent(constant, key -> key.name().toLowerCase(Locale.ROOT));
  }
}
