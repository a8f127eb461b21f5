package io.mpxyd.daemon.client;

import io.mpxyd.daemon.cm.ConnectionManager;
import io.mpxyd.daemon.config.Capacity;
import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.fabric.tcp.TcpFabric;
import io.mpxyd.daemon.fabric.verbs.Fabrics;
import io.mpxyd.daemon.proxy.Proxy;
import io.mpxyd.daemon.stats.Counters;
import io.mpxyd.daemon.stats.Disconnects;
import io.mpxyd.daemon.stats.ErrorLog;
import io.mpxyd.daemon.stats.Snapshots;
import io.mpxyd.daemon.time.Timers;
import java.util.random.RandomGenerator;

/** The parts of the daemon that clients use. */
public record Services(
    ProxySettings settings,
    Timers timers,
    Counters counters,
    ErrorLog errors,
    RandomGenerator random,
    Proxy proxy,
    ConnectionManager connections,
    Fabrics fabrics,
    Disconnects disconnects,
    Snapshots snapshots,
    Accounts accounts) {
  public TcpFabric fabric() {
    return fabrics.tcp();
  }

  /** Derives the daemon's budgets from it. */
  public void setCapacity(Capacity capacity) {
    accounts.setCapacity(capacity);
    proxy.keepSpare(capacity.spareRequests());
  }
}
