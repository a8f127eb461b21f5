package io.mpxyd.daemon.fabric.tcp;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * What stays the same when a daemon restarts. Its own address is not enough, as daemons behind
 * different NATs can have the same.
 *
 * @param own the first address at which it listens
 * @param advertised the address at which it tells us to dial that one
 * @param source where its link came from; null if we dialled it
 */
record Identity(InetSocketAddress own, InetSocketAddress advertised, @Nullable InetAddress source) {
  boolean matches(Identity other) {
    return own.equals(other.own)
        && advertised.equals(other.advertised)
        && (source == null || other.source == null || source.equals(other.source));
  }
}
