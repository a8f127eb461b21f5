package io.mpxyd.daemon.client;

import io.mpxyd.daemon.config.Capacity;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.config.Quotas;
import io.mpxyd.daemon.config.Resource;
import io.mpxyd.daemon.fabric.Throttle;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.stats.Totals;
import io.mpxyd.daemon.stats.Words;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.stat.Row;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/** What each user's clients hold, against the limits in force and the daemon's budgets. */
public final class Accounts {
  private final Map<Integer, Usage> users = new HashMap<>();
  private final Map<Resource, Budget> budgets = new EnumMap<>(Resource.class);
  private final Map<Integer, Throttle> throttles = new HashMap<>();
  private final Timers timers;
  final Leases leases = new Leases();
  final ErrorLog errors;
  final HeldPorts heldPorts;
  final Totals totals;
  Quotas quotas;

  public Accounts(Quotas quotas, Timers timers, ErrorLog errors) {
    this.quotas = quotas;
    this.timers = timers;
    this.errors = errors;
    heldPorts = new HeldPorts(timers);
    totals = new Totals(timers);
    setCapacity(Capacity.AMPLE);
  }

  /** Whoever is over a lowered limit keeps what they have, and gets no more. */
  public void setQuotas(Quotas changed) {
    quotas = changed;
  }

  /** Why that user may have no further client, if so. */
  public Optional<String> whyNoClient(int uid) {
    Usage user = users.getOrDefault(uid, new Usage());
    long limit = quotas.most(Quota.CLIENTS);
    if (user.of(Quota.CLIENTS) >= limit) {
      return Optional.of(refusal("a user", Quota.CLIENTS, limit));
    }
    return whyNoRoom(user, Resource.DESCRIPTORS, Account.DESCRIPTORS)
        .or(() -> whyNoRoom(user, Resource.HEAP_BYTES, HeapCosts.of(Quota.CLIENTS)));
  }

  public void describe(Consumer<Row> rows) {
    budgets.forEach(
        (resource, budget) ->
            rows.accept(new Row.Budget(Words.of(resource), budget.used, budget.capacity)));
  }

  public void setCapacity(Resource resource, long amount) {
    budgets.computeIfAbsent(resource, Budget::new).capacity = amount;
  }

  public void setCapacity(Capacity capacity) {
    for (Resource resource : Resource.values()) {
      setCapacity(resource, capacity.of(resource));
    }
    leases.mostRows = capacity.snapshotRows();
  }

  Budget budget(Resource resource) {
    return Objects.requireNonNull(budgets.get(resource));
  }

  Usage join(int uid) {
    return users.computeIfAbsent(uid, unused -> new Usage());
  }

  /** Charges heap to a user, who need have no client. The result refunds it; empty without room. */
  Optional<Runnable> tryCharge(int uid, int heapBytes) {
    Budget heap = budget(Resource.HEAP_BYTES);
    if (heapBytes > heap.roomFor(users.getOrDefault(uid, new Usage()))) {
      errors.report(
          Counter.LIMITS_REACHED,
          "datagrams of uid " + Integer.toUnsignedString(uid),
          heap.refusal("this user"));
      return Optional.empty();
    }
    Usage user = join(uid);
    user.add(Resource.HEAP_BYTES, heapBytes);
    heap.used += heapBytes;
    return Optional.of(
        () -> {
          user.add(Resource.HEAP_BYTES, -heapBytes);
          heap.used -= heapBytes;
          if (user.of(Resource.HEAP_BYTES) == 0) {
            forget(uid, user);
          }
        });
  }

  void forget(int uid, Usage user) {
    if (users.remove(uid, user)) {
      throttles.remove(uid);
    }
  }

  Throttle throttleOf(int uid) {
    return throttles.computeIfAbsent(uid, unused -> new Throttle(timers));
  }

  private Optional<String> whyNoRoom(Usage user, Resource resource, long amount) {
    Budget budget = budget(resource);
    return amount <= budget.roomFor(user)
        ? Optional.empty()
        : Optional.of(budget.refusal("this user"));
  }

  static String refusal(String who, Quota quota, long limit) {
    return "%s may have at most %d %s: use fewer, or raise %s in the daemon's configuration"
        .formatted(who, limit, quota.things, quota.key);
  }
}
