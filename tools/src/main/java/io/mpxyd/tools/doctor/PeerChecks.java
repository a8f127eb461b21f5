package io.mpxyd.tools.doctor;

import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.tools.console.Failure;
import io.mpxyd.tools.console.Units;
import io.mpxyd.tools.monitor.Host;
import io.mpxyd.tools.monitor.Observer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Whether another host's daemon can be reached, and takes our key. Only our daemon can tell: this
 * program may be in another network, or in none.
 */
record PeerChecks(Findings findings) {
  private static final String REACH = "reachability";
  private static final String LINK = "link";
  private static final String RELOAD = ". Then run 'mpxyd --reload' on the host that you changed";
  private static final int PROBE_MS = 2000;

  void checkThrough(Observer observer, Host host) {
    try {
      List<Host.Attempt> attempts = host.tryAddresses(observer);
      boolean reached = attempts.stream().anyMatch(Host.Attempt::succeeded);
      for (Host.Attempt attempt : attempts) {
        if (attempt.succeeded()) {
          report(observer, host, attempt);
        } else if (reached) {
          findings.note(REACH, "one of its addresses is passed over: " + attempt.pong().text());
        } else {
          explain(host, attempt.pong());
        }
      }
    } catch (Failure failure) {
      findings.fail(REACH, String.valueOf(failure.getMessage()));
    }
  }

  /** Without a daemon, all that can be tried is the port, and only from here. */
  void checkAlone(Host host) {
    try {
      probe(host.resolve(Optional.empty()));
    } catch (Failure failure) {
      findings.fail(REACH, String.valueOf(failure.getMessage()));
    }
    findings.skip(LINK, "needs the daemon");
  }

  private void report(Observer observer, Host host, Host.Attempt attempt) {
    Observer.Pong pong = attempt.pong();
    if (pong.fabric().equals("local")) {
      findings.ok(REACH, host + " is this host's own daemon");
      return;
    }
    findings.ok(REACH, "%s answered in %s".formatted(host, Units.time(pong.roundTripNanos())));
    // A link that stands shows only that the keys once agreed.
    String way = "over " + pong.fabric() + pong.protection();
    Observer.Pong fresh;
    try {
      fresh = observer.tryKeys(attempt.target());
    } catch (Failure refused) {
      findings.note(
          LINK,
          "%s, but our daemon did not try the keys (%s): if it is older than this mpxy, restart it"
              .formatted(way, refused.getMessage()));
      return;
    }
    if (fresh.failure().isEmpty()) {
      findings.ok(LINK, "%s; the keys and the versions agree: %s".formatted(way, fresh.text()));
    } else {
      String remedy = fresh.failure().get() == Cause.AUTHENTICATION_FAILED ? RELOAD : "";
      findings.fail(
          LINK, "%s, but once it is cut there will be %s%s".formatted(way, fresh.text(), remedy));
    }
  }

  private void explain(Host host, Observer.Pong pong) {
    Cause cause = pong.failure().orElseThrow();
    if (cause == Cause.AUTHENTICATION_FAILED) {
      findings.ok(REACH, "a daemon answers at " + host);
      findings.fail(LINK, pong.text() + RELOAD);
    } else {
      boolean unanswered = cause == Cause.UNREACHABLE || cause == Cause.TIMED_OUT;
      findings.fail(unanswered && pong.fabric().isEmpty() ? REACH : LINK, pong.text());
    }
  }

  private void probe(List<InetSocketAddress> targets) {
    List<String> obstacles = new ArrayList<>();
    for (InetSocketAddress target : targets) {
      try (Socket probe = new Socket(java.net.Proxy.NO_PROXY)) {
        probe.connect(target, PROBE_MS);
        findings.ok(REACH, IpAddresses.format(target) + " takes TCP connections");
        return;
      } catch (IOException failure) {
        obstacles.add("%s (%s)".formatted(IpAddresses.format(target), failure.getMessage()));
      }
    }
    if (!obstacles.isEmpty()) {
      findings.fail(
          REACH,
          "this program cannot connect to %s. The daemon may have another network: ask again once it answers"
              .formatted(String.join(", nor to ", obstacles)));
    }
  }
}
