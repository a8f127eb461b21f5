package io.mpxyd.test.soak;

import io.mpxyd.conformance.Conformance;
import io.mpxyd.test.system.Host;
import io.mpxyd.test.system.NumberedTraffic;
import io.mpxyd.test.system.Relay;
import io.mpxyd.test.system.StreamTraffic;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Does harm to the cluster, one fault at a time. Daemon 0 is never killed. */
final class Faults {
  /** Longer than the silence after which a link is dialled again, and well within the time-out. */
  private static final int SHORT_MS = Cluster.TIMEOUT_MS * 2 / 5;

  private static final int LONG_MS = Cluster.TIMEOUT_MS * 6 / 5;

  /** Each comes up that many times in one pass through the deck. */
  enum Kind {
    LINKS_CUT(12),
    LINK_MEDDLED_WITH(10),
    LINKS_SILENCED(6),
    LINKS_SILENCED_PAST_TIMEOUT(1),
    CLIENT_STOPPED(4),
    CLIENT_KILLED(4),
    COPIER_LIED(2),
    LINKS_CUT_UNDER_NUMBERED_PAIRS(3),
    LINKS_CUT_UNDER_A_STREAM(3),
    DAEMON_STOPPED(4),
    DAEMON_STOPPED_PAST_TIMEOUT(1),
    DAEMON_KILLED(2);

    private final int cards;

    Kind(int cards) {
      this.cards = cards;
    }
  }

  final Map<Kind, Integer> counts = new EnumMap<>(Kind.class);

  private final Cluster cluster;
  private final Ledger ledger;
  private final Random random;
  private final List<Kind> deck = new ArrayList<>();

  Faults(Cluster cluster, Ledger ledger, long seed) {
    this.cluster = cluster;
    this.ledger = ledger;
    random = new Random(seed);
  }

  /** Returns once the fault is over, and the cluster has had a moment to recover. */
  void next() throws IOException, InterruptedException {
    Kind kind = draw();
    int daemon = random.nextInt(Cluster.DAEMONS);
    int client = random.nextInt(Cluster.CLIENTS);
    Relay relay = cluster.relays.get(daemon);
    Program process = cluster.hosts.get(daemon).process();
    long start = System.nanoTime();
    switch (kind) {
      case LINKS_CUT -> cutRepeatedly(relay);
      case LINK_MEDDLED_WITH -> meddle(relay);
      case LINKS_SILENCED -> silence(relay, random.nextInt(SHORT_MS));
      case LINKS_SILENCED_PAST_TIMEOUT -> silence(relay, LONG_MS);
      case CLIENT_STOPPED -> stop(cluster.clients[client], random.nextInt(SHORT_MS));
      case CLIENT_KILLED -> cluster.killClient(client);
      case COPIER_LIED -> lie(cluster.hosts.get(daemon));
      case LINKS_CUT_UNDER_NUMBERED_PAIRS ->
          NumberedTraffic.run(
              cluster.hosts.get(daemon).socket,
              cluster.hosts.get((daemon + 1) % Cluster.DAEMONS).socket,
              relay);
      case LINKS_CUT_UNDER_A_STREAM ->
          StreamTraffic.run(
              cluster.hosts.get((daemon + 1) % Cluster.DAEMONS).socket,
              cluster.hosts.get(daemon).socket,
              relay,
              3);
      case DAEMON_STOPPED -> stop(process, random.nextInt(SHORT_MS));
      case DAEMON_STOPPED_PAST_TIMEOUT -> stop(process, LONG_MS);
      case DAEMON_KILLED ->
          cluster.killDaemon(1 + random.nextInt(Cluster.DAEMONS - 1), random.nextInt(LONG_MS));
    }
    if (kind == Kind.LINKS_SILENCED_PAST_TIMEOUT || kind == Kind.DAEMON_STOPPED_PAST_TIMEOUT) {
      ledger.excuseSince(
          start,
          (one, other) -> Cluster.daemonOf(one) == daemon && Cluster.daemonOf(other) != daemon);
    }
    counts.merge(kind, 1, Integer::sum);
    Thread.sleep(Cluster.TIMEOUT_MS / 5);
  }

  private Kind draw() {
    if (deck.isEmpty()) {
      for (Kind kind : Kind.values()) {
        deck.addAll(Collections.nCopies(kind.cards, kind));
      }
      Collections.shuffle(deck, random);
    }
    return deck.remove(0);
  }

  /** The later cuts meet handshakes, and connections that are resuming. */
  private void cutRepeatedly(Relay relay) throws IOException, InterruptedException {
    for (int left = 1 + random.nextInt(4); left > 0; left--) {
      relay.cut();
      Thread.sleep(random.nextInt(30));
    }
  }

  /** A record whose length is spoilt may be waited for until the link counts as silent. */
  private void meddle(Relay relay) throws InterruptedException {
    relay.meddle(Relay.Harm.values()[random.nextInt(Relay.Harm.values().length)], random);
    Thread.sleep(Cluster.TIMEOUT_MS / 5);
  }

  /** The library's copier is honest. These cases release orders that are undone, or not given. */
  private static void lie(Host host) throws IOException, InterruptedException {
    try (Program liar =
        Program.smallJava(
            List.of(), Conformance.class, "--socket", host.socket, "MIX-64", "MIX-80")) {
      liar.exits(0);
    }
  }

  private static void silence(Relay relay, long millis) throws IOException, InterruptedException {
    relay.fallSilent();
    Thread.sleep(millis);
    relay.cut();
  }

  private static void stop(Program program, long millis) throws IOException, InterruptedException {
    program.signal("STOP");
    Thread.sleep(millis);
    program.signal("CONT");
  }
}
