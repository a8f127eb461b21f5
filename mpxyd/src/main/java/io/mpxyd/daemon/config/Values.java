package io.mpxyd.daemon.config;

import io.mpxyd.protocol.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** The value of each key and where it came from, with all that was found wrong on the way. */
final class Values {
  private final Map<String, Object> values = new HashMap<>();
  private final Map<String, String> places = new HashMap<>();
  private final Set<String> faultyKeys = new HashSet<>();
  private final List<String> faults = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();

  <T> void set(Key<T> key, T value) {
    values.put(key.name(), value);
  }

  /** Notes where a key stands, as FILE:LINE, for what is said about it from now on. */
  void locate(Key<?> key, String place) {
    places.put(key.name(), place);
  }

  Optional<String> place(Key<?> key) {
    return Optional.ofNullable(places.get(key.name()));
  }

  @SuppressWarnings("unchecked") // set() takes only a T for this key.
  <T> Optional<T> find(Key<T> key) {
    return Optional.ofNullable((T) values.get(key.name())).or(key::fallback);
  }

  <T> T get(Key<T> key) {
    return find(key).orElseThrow();
  }

  /** Every key that has a value, as it would stand in a file. */
  SortedMap<String, String> printed() {
    SortedMap<String, String> printed = new TreeMap<>();
    for (Key<?> key : Keys.all()) {
      print(key).ifPresent(text -> printed.put(key.name(), text));
    }
    return printed;
  }

  private <T> Optional<String> print(Key<T> key) {
    return find(key).map(key.type()::print);
  }

  void fault(Key<?> key, String text) {
    faultyKeys.add(key.name());
    fault(about(key, text));
  }

  void fault(String text) {
    faults.add(Text.printable(text));
  }

  void warn(String text) {
    warnings.add(Text.printable(text));
  }

  String about(Key<?> key, String text) {
    return place(key).map(place -> place + ": ").orElse("") + key.name() + ": " + text;
  }

  boolean isFaulty(Key<?> key) {
    return faultyKeys.contains(key.name());
  }

  List<String> faults() {
    return List.copyOf(faults);
  }

  List<String> warnings() {
    return List.copyOf(warnings);
  }
}
