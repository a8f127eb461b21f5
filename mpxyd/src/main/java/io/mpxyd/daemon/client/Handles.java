package io.mpxyd.daemon.client;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** One client's objects of one kind, by ids that count from 1. */
final class Handles<T> {
  private final String kind;
  private final int limit;
  private final Map<Integer, T> objects = new LinkedHashMap<>();
  private int lastId;

  Handles(String kind, int limit) {
    this.kind = kind;
    this.limit = limit;
  }

  /** Refuses at the limit, before anything is made. */
  int add(IntFunction<T> maker) {
    Refused.unlessBelow(objects.size(), limit, kind);
    do {
      lastId = lastId % Integer.MAX_VALUE + 1;
    } while (objects.containsKey(lastId));
    objects.put(lastId, maker.apply(lastId));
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
  }

  List<T> all() {
    return List.copyOf(objects.values());
  }
}
