package io.mpxyd.daemon.client;

import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.config.Quotas;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.time.Timers;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** What each user's clients hold, against the limits in force. */
public final class Accounts {
  private final Map<Integer, Usage> users = new HashMap<>();
  final ErrorLog errors;
  final HeldPorts heldPorts;
  Quotas quotas;

  public Accounts(Quotas quotas, Timers timers, ErrorLog errors) {
    this.quotas = quotas;
    this.errors = errors;
    heldPorts = new HeldPorts(timers);
  }

  /** Whoever is over a lowered limit keeps what they have, and gets no more. */
  public void setQuotas(Quotas changed) {
    quotas = changed;
  }

  /** Why that user may have no further client, if so. */
  public Optional<String> whyNoClient(int uid) {
    Usage user = users.get(uid);
    long limit = quotas.most(Quota.CLIENTS);
    return user == null || user.of(Quota.CLIENTS) < limit
        ? Optional.empty()
        : Optional.of(refusal("a user", Quota.CLIENTS, limit));
  }

  Usage join(int uid) {
    Usage user = users.computeIfAbsent(uid, unused -> new Usage());
    user.add(Quota.CLIENTS, 1);
    return user;
  }

  void leave(int uid, Usage user) {
    user.add(Quota.CLIENTS, -1);
    if (user.of(Quota.CLIENTS) == 0) {
      users.remove(uid);
    }
  }

  static String refusal(String who, Quota quota, long limit) {
    return "%s may have at most %d %s: use fewer, or raise %s in the daemon's configuration"
        .formatted(who, limit, quota.things, quota.key);
  }
}
