package io.mpxyd.daemon.client;

import io.mpxyd.daemon.config.Allowance;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.config.Resource;
import io.mpxyd.daemon.fabric.Throttle;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mix.MixStatus;
import java.net.InetSocketAddress;
import java.util.Optional;

/** Charges what one client makes to it, to its user and to the daemon's budgets. */
final class Account {
  /** Its socket and its doorbell. */
  static final int DESCRIPTORS = 2;

  /** Tables do not shrink, so this part of the most heap that it has held stays charged. */
  private static final int RESIDUE_DIVISOR = 8;

  private static final long PLENTY = 1024;

  final Throttle ownThrottle;
  final Throttle userThrottle;
  private final Accounts accounts;
  private final Client client;
  private final int uid;
  private final Usage own = new Usage();
  private final Usage user;
  private long heapBytes;
  private long mostHeapBytes;

  Account(Accounts accounts, Client client, int uid) {
    this.accounts = accounts;
    this.client = client;
    this.uid = uid;
    user = accounts.join(uid);
    charge(Quota.CLIENTS, 1);
    charge(Resource.DESCRIPTORS, DESCRIPTORS);
    ownThrottle = new Throttle(client.timers);
    userThrottle = accounts.throttleOf(uid);
    limitBandwidth();
  }

  /** Applies the limit in force. A client's own is left out where its user's implies it. */
  void limitBandwidth() {
    Allowance allowed = accounts.quotas.of(Quota.BANDWIDTH);
    ownThrottle.setLimit(
        allowed.perClient() < allowed.perUser() ? allowed.perClient() : Allowance.NONE);
    userThrottle.setLimit(allowed.perUser());
  }

  /** Refuses if that much more would be over a limit or a share. It charges nothing. */
  void requireRoom(Quota quota, long amount) {
    whyNoRoom(quota, amount).ifPresent(Account::refuse);
  }

  void requireRoom(Resource resource, long amount) {
    whyNoRoom(resource, amount).ifPresent(Account::refuse);
  }

  Optional<String> whyNoRoom(Quota quota, long amount) {
    return whyNoRoom(quota, amount, amount);
  }

  Optional<String> whyNoRoom(Resource resource, long amount) {
    Budget budget = accounts.budget(resource);
    if (amount == 0 || amount <= budget.roomFor(user, own)) {
      return Optional.empty();
    }
    return report(budget.refusal(amount <= budget.roomFor(user) ? "this client" : "this user"));
  }

  Optional<String> whyNoDial(InetSocketAddress daemon) {
    return own.isDialling(daemon)
        ? Optional.empty()
        : whyNoRoom(Quota.DIALS, 1, user.isDialling(daemon) ? 0 : 1)
            .or(() -> whyNoRoom(Resource.DIALS, 1));
  }

  /** Whether it is so far from that limit, and from the heap's, that some may be set aside. */
  boolean hasPlenty(Quota quota) {
    Allowance allowed = accounts.quotas.of(quota);
    return allowed.perClient() - own.of(quota) > Math.max(PLENTY, allowed.perClient() / 4)
        && allowed.perUser() - user.of(quota) > Math.max(PLENTY, allowed.perUser() / 4)
        && accounts.budget(Resource.HEAP_BYTES).roomFor(user, own) > PLENTY * HeapCosts.of(quota);
  }

  /** Whether each of its user's clients could set so many aside, within an eighth of that limit. */
  boolean mayEachSetAside(Quota quota, int amount) {
    return user.of(Quota.CLIENTS) * amount <= accounts.quotas.of(quota).perUser() / 8;
  }

  boolean hasRoom(Resource resource, long amount) {
    return amount <= accounts.budget(resource).roomFor(user, own);
  }

  /** For the data path, where a refusal only means waiting. */
  boolean tryCharge(Resource resource, long amount) {
    boolean fits = hasRoom(resource, amount);
    if (fits) {
      charge(resource, amount);
    }
    return fits;
  }

  void charge(Quota quota, long amount) {
    own.add(quota, amount);
    user.add(quota, amount);
    charge(Resource.HEAP_BYTES, amount * HeapCosts.of(quota));
  }

  void charge(Resource resource, long amount) {
    long change = resource == Resource.HEAP_BYTES ? changeHeap(amount) : amount;
    own.add(resource, change);
    user.add(resource, change);
    accounts.budget(resource).used += change;
    if (user.of(Resource.HEAP_BYTES) == 0) {
      accounts.forget(uid, user);
    }
  }

  void refund(Quota quota, long amount) {
    charge(quota, -amount);
  }

  void refund(Resource resource, long amount) {
    charge(resource, -amount);
  }

  void addWaiters(InetSocketAddress daemon, int count) {
    long before = own.of(Quota.DIALS);
    own.addWaiters(daemon, count);
    user.addWaiters(daemon, count);
    long dials = own.of(Quota.DIALS) - before;
    charge(Resource.DIALS, dials);
    charge(Resource.HEAP_BYTES, dials * HeapCosts.of(Quota.DIALS));
  }

  /** What outlives the client is refunded when it ends. */
  void close() {
    refund(Resource.DESCRIPTORS, DESCRIPTORS);
    refund(Quota.CLIENTS, 1);
  }

  private long changeHeap(long bytes) {
    heapBytes += bytes;
    mostHeapBytes = heapBytes == 0 ? 0 : Math.max(mostHeapBytes, heapBytes);
    return Math.max(heapBytes, mostHeapBytes / RESIDUE_DIVISOR) - own.of(Resource.HEAP_BYTES);
  }

  private Optional<String> whyNoRoom(Quota quota, long forClient, long forUser) {
    Allowance allowed = accounts.quotas.of(quota);
    if (forClient > allowed.perClient() - own.of(quota)) {
      return report(Accounts.refusal("a client", quota, allowed.perClient()));
    }
    if (forUser > allowed.perUser() - user.of(quota)) {
      return report(Accounts.refusal("a user", quota, allowed.perUser()));
    }
    return whyNoRoom(Resource.HEAP_BYTES, forClient * HeapCosts.of(quota));
  }

  private Optional<String> report(String refusal) {
    accounts.errors.report(Counter.LIMITS_REACHED, client.toString(), refusal);
    return Optional.of(refusal);
  }

  private static void refuse(String why) {
    throw new Refused(MixStatus.ENOMEM, why);
  }
}
