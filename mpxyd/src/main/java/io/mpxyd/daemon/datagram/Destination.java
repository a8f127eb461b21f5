package io.mpxyd.daemon.datagram;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Tally;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A daemon that one client sends datagrams to. It has a feed whenever it can. */
public final class Destination {
  /** After a dial that has failed, so that each datagram does not cost another. */
  private static final long REST_NANOS = 1_000_000_000;

  final Exchange exchange;
  final Correspondent client;
  final Tally tally;
  private final Optional<InetSocketAddress> daemon;
  private final String name;
  private @Nullable Feed feed;
  private long restsUntil;
  private long quietUntil;
  private String obstacle = "";

  /** The daemon is empty for this one. */
  public Destination(
      Exchange exchange, Correspondent client, Optional<InetSocketAddress> daemon, String name) {
    this.exchange = exchange;
    this.client = client;
    this.daemon = daemon;
    this.name = name;
    tally = client.tally(name);
  }

  /** Starts one if need be. Null if there can be none for now. */
  public @Nullable Feed feed() {
    if (feed == null && exchange.timers.now() >= restsUntil) {
      feed = new Feed(this);
      client.connect(feed, daemon).ifPresent(why -> onEnded(false, why, 0));
    }
    return feed;
  }

  /** What has been sent may still go, for that long. */
  public void close(long timeoutMs) {
    if (feed != null) {
      feed.close(timeoutMs);
    }
  }

  void onEnded(boolean stood, String why, int datagrams) {
    feed = null;
    obstacle = why;
    restsUntil = stood ? 0 : exchange.timers.now() + REST_NANOS;
    lose(datagrams);
  }

  void lose(int datagrams) {
    lose(datagrams, obstacle);
  }

  void lose(int datagrams, String why) {
    int unreported = datagrams;
    if (datagrams > 0 && exchange.timers.now() >= quietUntil) {
      quietUntil = exchange.timers.now() + REST_NANOS;
      exchange.errors.report(Counter.UD_UNREACHABLE, "datagrams for " + name, why);
      unreported--;
    }
    exchange.counters.add(Counter.UD_UNREACHABLE, unreported);
  }
}
