package io.mpxyd.daemon.client;

import io.mpxyd.daemon.config.Quota;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** One client's objects of one kind, by ids that count from 1. */
final class Handles<T> {
  private final String kind;
  private final Account account;
  private final Quota quota;
  private final Map<Integer, T> objects = new LinkedHashMap<>();
  private int lastId;

  Handles(String kind, Account account, Quota quota) {
    this.kind = kind;
    this.account = account;
    this.quota = quota;
  }

  /** Refuses at the limit, before anything is made. */
  int add(IntFunction<T> maker) {
    account.requireRoom(quota, 1);
    do {
      lastId = lastId % Integer.MAX_VALUE + 1;
    } while (objects.containsKey(lastId));
    objects.put(lastId, maker.apply(lastId));
    account.charge(quota, 1);
    return lastId;
  }

  T get(long id) {
    T object = id == (int) id ? objects.get((int) id) : null;
    if (object == null) {
      throw Refused.unknown(kind, id);
    }
    return object;
  }

  void remove(long id) {
    objects.remove((int) id);
    account.refund(quota, 1);
  }

  void clear() {
    account.refund(quota, objects.size());
    objects.clear();
  }

  List<T> all() {
    return List.copyOf(objects.values());
  }
}
