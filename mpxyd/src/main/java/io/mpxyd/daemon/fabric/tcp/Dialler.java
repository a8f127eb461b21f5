package io.mpxyd.daemon.fabric.tcp;

import java.io.IOException;
import java.net.InetSocketAddress;

/** Opens streams. */
@FunctionalInterface
public interface Dialler {
  /** Returns at once. If the connect fails later, a read or a write says so. */
  Stream dial(InetSocketAddress address) throws IOException;
}
