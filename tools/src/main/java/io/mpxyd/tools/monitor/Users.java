package io.mpxyd.tools.monitor;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/** Users' names, from wherever this host keeps them. */
public final class Users {
  private final Map<Long, String> known = new HashMap<>();

  /** The number, if the user has no name. */
  public String name(long uid) {
    return known.computeIfAbsent(uid, key -> lookUp(Long.toString(key)));
  }

  /** The JDK can look a user up only by name. */
  private static String lookUp(String uid) {
    try {
      Process getent =
          new ProcessBuilder("timeout", "1", "getent", "passwd", uid)
              .redirectError(ProcessBuilder.Redirect.DISCARD)
              .start();
      String entry = new String(getent.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      return entry.contains(":") ? entry.substring(0, entry.indexOf(':')) : uid;
    } catch (IOException noGetent) {
      return uid;
    }
  }
}
