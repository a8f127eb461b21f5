package io.mpxyd.daemon.client;

import io.mpxyd.daemon.config.Allowance;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mix.MixStatus;
import java.net.InetSocketAddress;
import java.util.Optional;

/** Charges what one client makes to it and to its user. */
final class Account {
  private final Accounts accounts;
  private final Client client;
  private final int uid;
  private final Usage own = new Usage();
  private final Usage user;

  Account(Accounts accounts, Client client, int uid) {
    this.accounts = accounts;
    this.client = client;
    this.uid = uid;
    user = accounts.join(uid);
  }

  /** Refuses if that much more would be over a limit. It charges nothing. */
  void requireRoom(Quota quota, long amount) {
    Optional<String> refusal = whyNoRoom(quota, amount);
    if (refusal.isPresent()) {
      throw new Refused(MixStatus.ENOMEM, refusal.get());
    }
  }

  Optional<String> whyNoRoom(Quota quota, long amount) {
    return whyNoRoom(quota, amount, amount);
  }

  Optional<String> whyNoDial(InetSocketAddress daemon) {
    return own.isDialling(daemon)
        ? Optional.empty()
        : whyNoRoom(Quota.DIALS, 1, user.isDialling(daemon) ? 0 : 1);
  }

  void charge(Quota quota, long amount) {
    own.add(quota, amount);
    user.add(quota, amount);
  }

  void refund(Quota quota, long amount) {
    charge(quota, -amount);
  }

  void addWaiters(InetSocketAddress daemon, int count) {
    own.addWaiters(daemon, count);
    user.addWaiters(daemon, count);
  }

  void close() {
    accounts.leave(uid, user);
  }

  private Optional<String> whyNoRoom(Quota quota, long forClient, long forUser) {
    Allowance allowed = accounts.quotas.of(quota);
    String text;
    if (forClient > allowed.perClient() - own.of(quota)) {
      text = Accounts.refusal("a client", quota, allowed.perClient());
    } else if (forUser > allowed.perUser() - user.of(quota)) {
      text = Accounts.refusal("a user", quota, allowed.perUser());
    } else {
      return Optional.empty();
    }
    accounts.errors.report(Counter.LIMITS_REACHED, client.toString(), text);
    return Optional.of(text);
  }
}
