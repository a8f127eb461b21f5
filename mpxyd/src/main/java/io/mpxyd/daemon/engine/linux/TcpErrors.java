package io.mpxyd.daemon.engine.linux;

import io.mpxyd.channel.Errno;
import io.mpxyd.daemon.fabric.tcp.NetworkFailure;
import io.mpxyd.protocol.IpAddresses;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** What each errno of a TCP socket means for a person, and what to do about it. */
final class TcpErrors {
  private static final int EPERM = 1;
  private static final int ENFILE = 23;
  private static final int EMFILE = 24;
  private static final int EPIPE = 32;
  private static final int EAFNOSUPPORT = 97;
  private static final int EADDRINUSE = 98;
  private static final int EADDRNOTAVAIL = 99;
  private static final int ENETUNREACH = 101;
  private static final int ECONNRESET = 104;
  private static final int ETIMEDOUT = 110;
  private static final int ECONNREFUSED = 111;
  private static final int EHOSTUNREACH = 113;
  private static final int FIRST_FREE_PORT = 1024;

  private TcpErrors() {}

  static NetworkFailure ofStream(int errno) {
    String reason = Errno.describe(errno);
    return new NetworkFailure(
        reason,
        switch (errno) {
          case ECONNREFUSED ->
              "that TCP port is closed: start mpxyd there, with that address and port in"
                  + " fabric_listen, and check that no firewall rejects it";
          case ENETUNREACH ->
              "there is no route to its network from our daemon's: check the address, and 'ip"
                  + " route' where our daemon runs";
          case EHOSTUNREACH ->
              "the host cannot be reached: check the address, that the host is up, and that no"
                  + " firewall rejects us";
          case ETIMEDOUT -> NetworkFailure.SILENT;
          case ECONNRESET, EPIPE -> NetworkFailure.HUNG_UP;
          case EADDRNOTAVAIL ->
              "our daemon's host has no port or address left to dial it from: check 'ss -s' and"
                  + " 'ip address' there";
          default -> reason + commonRemedy(errno);
        });
  }

  static IOException ofSource(int errno, InetAddress source) {
    return new IOException(
        "our daemon cannot dial from %s, its fabric_listen: %s%s"
            .formatted(
                source.getHostAddress(),
                Errno.describe(errno),
                errno == EADDRNOTAVAIL
                    ? ". Give its host that address again, or change fabric_listen and restart it"
                    : commonRemedy(errno)));
  }

  static IOException ofListener(int errno, InetSocketAddress address) {
    String remedy;
    if (errno == EADDRINUSE) {
      remedy = ". Stop what listens there ('ss -ltp' shows it), or give fabric_listen a free port";
    } else if (errno == EADDRNOTAVAIL) {
      remedy = ". Set fabric_listen to an address of this host, or wait until that one is up";
    } else if (errno == Errno.EACCES && address.getPort() < FIRST_FREE_PORT) {
      remedy = ". Give fabric_listen a port from 1024 up, or the daemon CAP_NET_BIND_SERVICE";
    } else {
      remedy = commonRemedy(errno);
    }
    return new IOException(
        "cannot listen for peers on %s: %s%s"
            .formatted(IpAddresses.format(address), Errno.describe(errno), remedy));
  }

  private static String commonRemedy(int errno) {
    return switch (errno) {
      case EPERM, Errno.EACCES ->
          ". A rule on our daemon's host forbids it: check its firewall, routes, SELinux and sandbox";
      case EAFNOSUPPORT ->
          ". Use another kind of address, or allow this kind in the kernel and in the service's"
              + " RestrictAddressFamilies";
      case EMFILE -> ". Raise our daemon's limit of open files (LimitNOFILE, or ulimit -n)";
      case ENFILE -> ". Raise fs.file-max on our daemon's host";
      default -> "";
    };
  }
}
