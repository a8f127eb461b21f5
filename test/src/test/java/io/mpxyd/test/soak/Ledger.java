package io.mpxyd.test.soak;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;

/** Adds up what the clients report, and judges whether a fault explains each broken connection. */
final class Ledger {
  private static final int MOST_QUOTED = 40;

  /** A time in which connections between certain pairs of clients may break. */
  private record Excuse(long from, long to, BiPredicate<Integer, Integer> touches) {}

  private final PrintWriter out;
  private final Map<Tally, Long> counts = new EnumMap<>(Tally.class);
  private final List<Excuse> excuses = new ArrayList<>();
  private long needlessBreaks;
  private long failures;

  Ledger(PrintWriter out) {
    this.out = out;
  }

  /** Covers connections that existed at some time between then and now. */
  void excuseSince(long then, BiPredicate<Integer, Integer> touches) {
    excuses.add(new Excuse(then, System.nanoTime(), touches));
  }

  void add(int client, String line) {
    String[] words = line.split(" ", 5);
    Tally tally = Tally.valueOf(words[0]);
    counts.merge(tally, tally == Tally.REQUESTS ? Long.parseLong(words[1]) : 1, Long::sum);
    if (tally == Tally.LOST || tally == Tally.REPEATED || tally == Tally.CORRUPT) {
      fail("client " + client + ": " + line);
    } else if (tally == Tally.BREAK) {
      int peer = Integer.parseInt(words[1]);
      if (!isExcused(client, peer, Long.parseLong(words[2]), Long.parseLong(words[3]))) {
        needlessBreaks++;
        fail("client %d lost client %d needlessly: %s".formatted(client, peer, words[4]));
      }
    }
  }

  void fail(String why) {
    if (++failures <= MOST_QUOTED) {
      out.println("FAILED: " + why);
    }
  }

  boolean hasFailed() {
    return failures > 0;
  }

  long count(Tally tally) {
    return counts.getOrDefault(tally, 0L);
  }

  long needlessBreaks() {
    return needlessBreaks;
  }

  private boolean isExcused(int client, int peer, long dialled, long ended) {
    return excuses.stream()
        .anyMatch(
            excuse ->
                excuse.to - dialled >= 0
                    && ended - excuse.from >= 0
                    && (excuse.touches.test(client, peer) || excuse.touches.test(peer, client)));
  }
}
