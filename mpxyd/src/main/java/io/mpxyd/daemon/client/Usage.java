package io.mpxyd.daemon.client;

import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.config.Resource;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;

/** How much of each quota and resource one client, or one user, is using. */
final class Usage {
  private final long[] amounts = new long[Quota.values().length];
  private final long[] resources = new long[Resource.values().length];

  /** Any number of connections that wait for one daemon share one dial. */
  private final Map<InetSocketAddress, Integer> waitersByDaemon = new HashMap<>();

  @SuppressWarnings("EnumOrdinal") // The index never leaves this array.
  long of(Quota quota) {
    return amounts[quota.ordinal()];
  }

  @SuppressWarnings("EnumOrdinal")
  void add(Quota quota, long amount) {
    amounts[quota.ordinal()] += amount;
  }

  @SuppressWarnings("EnumOrdinal")
  long of(Resource resource) {
    return resources[resource.ordinal()];
  }

  @SuppressWarnings("EnumOrdinal")
  void add(Resource resource, long amount) {
    resources[resource.ordinal()] += amount;
  }

  boolean isDialling(InetSocketAddress daemon) {
    return waitersByDaemon.containsKey(daemon);
  }

  void addWaiters(InetSocketAddress daemon, int count) {
    waitersByDaemon.merge(daemon, count, (had, more) -> had + more == 0 ? null : had + more);
    add(Quota.DIALS, waitersByDaemon.size() - of(Quota.DIALS));
  }
}
