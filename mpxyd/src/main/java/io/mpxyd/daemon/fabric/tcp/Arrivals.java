package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.config.Quotas;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.ErrorLog;
import java.net.InetAddress;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Bounds the streams that others have opened to us, by the address that they came from. */
final class Arrivals {
  /** From all addresses together. */
  private static final int MAX_HANDSHAKES = 256;

  Quotas quotas = Quotas.DEFAULTS;

  private final ErrorLog errors;
  private final Collection<Peer> peers;

  /** Oldest first. */
  private final Map<Handshake, InetAddress> handshakes = new LinkedHashMap<>();

  Arrivals(ErrorLog errors, Collection<Peer> peers) {
    this.errors = errors;
    this.peers = peers;
  }

  static String nameOf(InetAddress source) {
    return "a link from " + source.getHostAddress();
  }

  /** At a limit the oldest gives way, not the newest: an honest handshake is quick. */
  void add(Handshake handshake, InetAddress source) {
    List<Handshake> neighbours = from(source);
    if (neighbours.size() >= quotas.most(Quota.PEER_HANDSHAKES)) {
      errors.report(
          Counter.HANDSHAKES_FAILED,
          nameOf(source),
          "it gave way to a newer one from that address: if many daemons share it, raise "
              + Quota.PEER_HANDSHAKES.key);
      neighbours.get(0).abandon();
    } else if (handshakes.size() == MAX_HANDSHAKES) {
      errors.report(Counter.HANDSHAKES_FAILED, "fabric_listen", "too many handshakes are stalled");
      handshakes.keySet().iterator().next().abandon();
    }
    handshakes.put(handshake, source);
  }

  void remove(Handshake handshake) {
    handshakes.remove(handshake);
  }

  /** A link that would only replace or duplicate another is always let in. */
  boolean hasRoomFor(Handshake.Met met) {
    InetAddress source = Objects.requireNonNull(met.source());
    long links = from(source).stream().filter(Handshake::isAuthenticated).count();
    for (Peer peer : peers) {
      if (peer.incarnation == met.incarnation() && peer.linkOn(met.rail()) != null) {
        return true;
      }
      links += peer.links().stream().filter(link -> source.equals(link.met.source())).count();
    }
    return links < quotas.most(Quota.PEER_LINKS);
  }

  void abandonAll() {
    List.copyOf(handshakes.keySet()).forEach(Handshake::abandon);
  }

  private List<Handshake> from(InetAddress source) {
    return handshakes.keySet().stream()
        .filter(each -> source.equals(handshakes.get(each)))
        .toList();
  }
}
