package io.mpxyd.tools.monitor;

import io.mpxyd.tools.console.Failure;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Users' names, from wherever this host keeps them. */
public final class Users {
  private final Map<Long, String> known = new HashMap<>();

  /** The number, if the user has no name. */
  public String name(long uid) {
    return known.computeIfAbsent(
        uid, key -> entry(key.toString()).stream().findFirst().orElse(key.toString()));
  }

  /** The id of the user with that name. A number stands for itself, and needs no entry. */
  public static long uid(String user) {
    if (user.matches("[0-9]{1,10}") && Long.parseLong(user) < 0xffff_ffffL) {
      return Long.parseLong(user);
    }
    // getent would take some other spellings of a number too, and wrap them round to another user.
    List<String> entry = user.matches("[\\s+-]*[0-9]*") ? List.of() : entry(user);
    if (entry.size() < 3) {
      throw new Failure(
          "this host has no user '%s': give a name that it knows, or a user id".formatted(user));
    }
    return Long.parseLong(entry.get(2));
  }

  /** The JDK can look a user up only by name, and does not tell the id. */
  private static List<String> entry(String user) {
    try {
      Process getent =
          new ProcessBuilder("timeout", "1", "getent", "--", "passwd", user)
              .redirectError(ProcessBuilder.Redirect.DISCARD)
              .start();
      String entry = new String(getent.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      return entry.contains(":") ? List.of(entry.split(":")) : List.of();
    } catch (IOException noGetent) {
      return List.of();
    }
  }
}
