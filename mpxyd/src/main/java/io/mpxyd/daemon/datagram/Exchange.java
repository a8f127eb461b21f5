package io.mpxyd.daemon.datagram;

import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.proxy.Proxy;
import io.mpxyd.daemon.stats.Counters;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.mcm.Cause;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.agrona.collections.Int2ObjectHashMap;

/** What all datagram traffic shares: the pairs by their numbers, and the open feeds and intakes. */
public final class Exchange {
  final Proxy proxy;
  final Timers timers;
  final Counters counters;
  final ErrorLog errors;
  final Int2ObjectHashMap<DatagramPair> pairs = new Int2ObjectHashMap<>();
  final Set<Strand> strands = new LinkedHashSet<>();

  /** Good for one call. */
  final Spans spans = new Spans(Limits.MAX_SPANS);

  public Exchange(Proxy proxy, Timers timers, Counters counters, ErrorLog errors) {
    this.proxy = proxy;
    this.timers = timers;
    this.counters = counters;
    this.errors = errors;
  }

  public boolean has(int number) {
    return pairs.containsKey(number);
  }

  /** Intakes belong to no client, and feeds can outlive theirs. */
  public void onDaemonStopping() {
    List.copyOf(strands).forEach(each -> each.stop(Cause.DAEMON_STOPPED, "the daemon was stopped"));
  }
}
