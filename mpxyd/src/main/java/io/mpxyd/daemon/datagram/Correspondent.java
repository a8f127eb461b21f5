package io.mpxyd.daemon.datagram;

import io.mpxyd.daemon.proxy.ring.RingOwner;
import io.mpxyd.daemon.stats.Tally;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The client whose datagram pairs and feeds these are. */
public interface Correspondent {
  RingOwner rings();

  int uid();

  /** Null if it has found no address with that id. */
  @Nullable Destination destination(int id);

  /** What it has moved with the daemon of that name. */
  Tally tally(String peer);

  /** Counts a send. False once its pairs together have had their share of this turn. */
  boolean maySendMore();

  /** Whether the daemon may hold so much more of its datagrams. If so, that is charged. */
  boolean reserve(int bytes);

  void refund(int bytes);

  /** Charges it for the feed and starts that, or says why not. */
  Optional<String> connect(Feed feed, Optional<InetSocketAddress> daemon);
}
