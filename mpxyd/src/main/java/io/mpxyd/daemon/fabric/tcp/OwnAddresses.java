package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.protocol.Limits;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Where this daemon listens, one address a rail, and its aliases, in the order of the rails. */
record OwnAddresses(List<InetSocketAddress> listen, List<InetSocketAddress> aliases) {
  /** Which of our rails an address leads to, or -1. */
  int railOf(InetSocketAddress address) {
    int alias = aliases.indexOf(address);
    return alias < 0 || listen.isEmpty() ? listen.indexOf(address) : alias % listen.size();
  }

  /** The wildcard means this host, and so does localhost where no daemon listens on loopback. */
  boolean includes(InetSocketAddress daemon) {
    InetAddress host = daemon.getAddress();
    int port = listen.isEmpty() ? Limits.DEFAULT_DAEMON_PORT : listen.get(0).getPort();
    boolean onLoopback = listen.stream().anyMatch(own -> own.getAddress().isLoopbackAddress());
    return railOf(daemon) >= 0
        || (daemon.getPort() == port
            && (host.isAnyLocalAddress() || (host.isLoopbackAddress() && !onLoopback)));
  }

  /** Our rails for a peer that dialled that address: by aliases, if it needed one. */
  List<InetSocketAddress> asReachedAt(InetSocketAddress dialled) {
    int alias = aliases.indexOf(dialled);
    return alias < 0 || listen.contains(dialled) ? listen : withAliases(alias - railOf(dialled));
  }

  /** Our rails for a peer that saw our dial come from there: by aliases, if it was translated. */
  List<InetSocketAddress> asSeenFrom(InetAddress source) {
    boolean direct = listen.stream().anyMatch(own -> own.getAddress().equals(source));
    return direct ? listen : withAliases(0);
  }

  /**
   * A dial leaves from the address of its rail, as firewalls and routing rules expect, unless the
   * target is a neighbour of another of ours only.
   */
  Dialler.Path pathTo(InetSocketAddress target, int rail, Dialler dialler) {
    InetAddress host = target.getAddress();
    InetAddress usual = listen.get(rail < listen.size() ? rail : 0).getAddress();
    Optional<InetAddress> from =
        listen.stream()
            .map(InetSocketAddress::getAddress)
            .filter(own -> canReach(own, host))
            .min(
                Comparator.comparing((InetAddress own) -> !dialler.areNeighbours(own, host))
                    .thenComparing(own -> !own.equals(usual)));
    return new Dialler.Path(from, target);
  }

  private static boolean canReach(InetAddress own, InetAddress host) {
    return own instanceof Inet6Address == host instanceof Inet6Address
        && own.isLoopbackAddress() == host.isLoopbackAddress()
        && (own instanceof Inet6Address && own.isLinkLocalAddress())
            == (host instanceof Inet6Address && host.isLinkLocalAddress());
  }

  private List<InetSocketAddress> withAliases(int first) {
    return IntStream.range(0, listen.size())
        .mapToObj(
            rail -> first + rail < aliases.size() ? aliases.get(first + rail) : listen.get(rail))
        .toList();
  }
}
