package io.mpxyd.tools.monitor;

import io.mpxyd.channel.HostNames;
import io.mpxyd.channel.NativeCalls;
import io.mpxyd.protocol.Text;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.tools.console.Failure;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A daemon as users name it: an address without the port of a listener. */
public final class Host {
  private final Address address;

  /** A ping of one address, or of our own daemon if that is empty. */
  public record Attempt(Optional<InetSocketAddress> target, Observer.Pong pong) {
    public boolean succeeded() {
      return pong.failure().isEmpty();
    }
  }

  private Host(Address address) {
    this.address = address;
  }

  public static Host parse(String text) {
    try {
      return new Host(Address.parse(text.strip() + "/1"));
    } catch (ProxyException malformed) {
      throw new IllegalArgumentException(
          "'%s' is not a host: write HOST, HOST:DAEMON_PORT, [IPV6] or local, with a port from 1 to 65535 and no slash"
              .formatted(Text.printable(text)),
          malformed);
    }
  }

  /** Empty for our own daemon. As in the library, our daemon's family comes first. */
  public List<InetSocketAddress> resolve(Optional<InetSocketAddress> own) {
    if (address.isLocal()) {
      return List.of();
    }
    if (address.mcmAddr().isPresent()) {
      throw new Failure(
          "%s is not a daemon of ours: name a host, or an IP address".formatted(this));
    }
    if (!HostNames.isLiteral(address.host())) {
      NativeCalls.problem()
          .ifPresent(
              problem -> {
                throw new Failure(problem);
              });
    }
    boolean wantsV6 = own.isPresent() && own.get().getAddress() instanceof Inet6Address;
    try {
      return HostNames.resolve(address.host(), wantsV6).stream()
          .map(ip -> new InetSocketAddress(ip, address.daemonPort()))
          .toList();
    } catch (UnknownHostException unknown) {
      throw new Failure(String.valueOf(unknown.getMessage()));
    }
  }

  /** Has the daemon ping each address until one answers, which is then the last attempt. */
  public List<Attempt> tryAddresses(Observer observer) {
    List<Attempt> attempts = new ArrayList<>();
    for (InetSocketAddress target : resolve(observer.daemonAddress())) {
      Observer.Pong pong = observer.ping(Optional.of(target));
      attempts.add(new Attempt(Optional.of(target), pong));
      if (pong.failure().isEmpty()) {
        break;
      }
    }
    return attempts.isEmpty()
        ? List.of(new Attempt(Optional.empty(), observer.ping(Optional.empty())))
        : attempts;
  }

  @Override
  public String toString() {
    String whole = address.toString();
    return whole.substring(0, whole.lastIndexOf('/'));
  }
}
