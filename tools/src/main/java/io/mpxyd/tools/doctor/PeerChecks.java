package io.mpxyd.tools.doctor;

import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.tools.console.Failure;
import io.mpxyd.tools.console.Units;
import io.mpxyd.tools.monitor.Host;
import io.mpxyd.tools.monitor.Observer;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.Optional;

/** Whether another host's daemon can be reached, and takes our key. */
record PeerChecks(Findings findings) {
  private static final String REACH = "reachability";
  private static final String LINK = "link";
  private static final int PROBE_MS = 2000;

  void checkThrough(Observer observer, Host host) {
    try {
      Optional<InetSocketAddress> target = host.resolve(observer.daemonAddress());
      Observer.Pong pong = observer.ping(target);
      if (pong.failure().isPresent() && target.isPresent()) {
        explain(pong, target.get());
      } else if (pong.fabric().equals("local")) {
        findings.ok(REACH, host + " is this host's own daemon");
      } else {
        findings.ok(REACH, "%s answered in %s".formatted(host, Units.time(pong.roundTripNanos())));
        findings.ok(LINK, "over %s; the keys and the versions agree".formatted(pong.fabric()));
      }
    } catch (Failure failure) {
      findings.fail(REACH, String.valueOf(failure.getMessage()));
    }
  }

  /** Without a daemon, all that can be tried is the port. */
  void checkAlone(Host host) {
    try {
      host.resolve(Optional.empty())
          .ifPresent(
              target ->
                  obstacle(target)
                      .ifPresentOrElse(text -> findings.fail(REACH, text), () -> open(target)));
    } catch (Failure failure) {
      findings.fail(REACH, String.valueOf(failure.getMessage()));
    }
    findings.skip(LINK, "needs the daemon");
  }

  private void explain(Observer.Pong pong, InetSocketAddress target) {
    Cause cause = pong.failure().orElseThrow();
    if (cause == Cause.AUTHENTICATION_FAILED) {
      open(target);
      findings.fail(LINK, pong.text() + ". Then run 'mpxyd --reload' on the host that you changed");
    } else if (cause == Cause.UNREACHABLE || cause == Cause.TIMED_OUT) {
      // The daemon knows only that there is no link. A bare connection shows whether the port is
      // why.
      Optional<String> obstacle = obstacle(target);
      if (obstacle.isPresent()) {
        findings.fail(REACH, obstacle.get());
      } else {
        open(target);
        findings.fail(
            LINK,
            cause == Cause.TIMED_OUT
                ? "what listens there says nothing: it is a stuck mpxyd, or another program. Run 'mpxy doctor' on that host"
                : pong.text());
      }
    } else {
      findings.fail(LINK, pong.text());
    }
  }

  private void open(InetSocketAddress target) {
    findings.ok(REACH, IpAddresses.format(target) + " takes TCP connections");
  }

  private static Optional<String> obstacle(InetSocketAddress target) {
    String host = target.getAddress().getHostAddress();
    try (Socket probe = new Socket(java.net.Proxy.NO_PROXY)) {
      probe.connect(target, PROBE_MS);
      return Optional.empty();
    } catch (SocketTimeoutException silence) {
      return Optional.of(
          "%s is silent: it is down, or a firewall drops the packets. Check the address, and open TCP port %d both ways"
              .formatted(host, target.getPort()));
    } catch (ConnectException refused) {
      return Optional.of(
          "TCP port %d of %s is closed: start mpxyd there, with that address and port in fabric_listen, and check that no firewall rejects it"
              .formatted(target.getPort(), host));
    } catch (IOException failure) {
      return Optional.of(
          "%s cannot be reached (%s): check the address, that the host is up, 'ip route get %1$s' and any firewall"
              .formatted(host, failure.getMessage()));
    }
  }
}
