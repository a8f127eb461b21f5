package io.mpxyd.daemon.client;

import io.mpxyd.daemon.config.Resource;

/**
 * The daemon's supply of one resource. A user may hold at most three times what is then left, and a
 * client seven times what its user could then still take. So one user gets 3/4 of it, a second 3/4
 * of the rest, and there is always something for the next.
 */
final class Budget {
  private static final int USER_FACTOR = 3;
  private static final int CLIENT_FACTOR = 7;

  final Resource resource;
  long capacity;
  long used;

  Budget(Resource resource) {
    this.resource = resource;
  }

  long roomFor(Usage user) {
    return (USER_FACTOR * (capacity - used) - user.of(resource)) / (USER_FACTOR + 1);
  }

  long roomFor(Usage user, Usage client) {
    return (CLIENT_FACTOR * roomFor(user) - client.of(resource)) / (CLIENT_FACTOR + 1);
  }

  String refusal(String who) {
    return "that is more than %s's share of the daemon's %s, as some is kept for others: use less, or %s"
        .formatted(who, resource.things, resource.remedy);
  }
}
