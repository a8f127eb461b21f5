package io.mpxyd.tools;

import io.mpxyd.channel.SocketPaths;
import io.mpxyd.tools.monitor.Users;
import io.mpxyd.tools.streams.Guests;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The option of the subcommands that take connections. */
final class Admission {
  private static final String ANY = "any";

  @Option(
      names = "--allow",
      paramLabel = "USER",
      split = ",",
      description =
          "Admits that user too, by name or id, or with 'any' everyone. Default: only you.")
  private List<String> users = new ArrayList<>();

  boolean isGiven() {
    return !users.isEmpty();
  }

  Guests guests() {
    Set<Long> uids =
        Stream.concat(
                Stream.of(Integer.toUnsignedLong(SocketPaths.ownUid())),
                users.stream().filter(user -> !user.equals(ANY)).map(Users::uid))
            .collect(Collectors.toSet());
    return new Guests(users.contains(ANY), uids);
  }
}
