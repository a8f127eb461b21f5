package io.mpxyd.daemon.client;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.Snapshot;
import java.util.Iterator;
import java.util.Set;

/** Passes on, in order, the rows that one user may see. */
final class UserView {
  /** Other errors name clients, who may be another user's. */
  private static final Set<String> ABOUT_LINKS =
      Set.of(Counter.HANDSHAKES_FAILED.name(), Counter.LINKS_LOST.name());

  private final long uid;
  private boolean inOwnClient;

  private UserView(long uid) {
    this.uid = uid;
  }

  /** It is lazy, as many users can share one snapshot. */
  static Iterator<Row> of(Snapshot snapshot, long uid) {
    UserView view = new UserView(uid);
    return snapshot.rows().stream().filter(view::shows).map(UserView::marked).iterator();
  }

  private boolean shows(Row row) {
    if (row instanceof Row.Client client) {
      inOwnClient = client.uid() == uid;
      return inOwnClient;
    }
    if (row instanceof Row.Endpoint
        || row instanceof Row.Listener
        || row instanceof Row.ClientTotal) {
      return inOwnClient;
    }
    if (row instanceof Row.Departed left) {
      return left.uid() == uid;
    }
    if (row instanceof Row.UserTotal user) {
      return user.uid() == uid;
    }
    if (row instanceof Row.Disconnect ended) {
      return ended.uid() == uid;
    }
    return !(row instanceof Row.Fault fault) || ABOUT_LINKS.contains(fault.counter());
  }

  private static Row marked(Row row) {
    return row instanceof Row.Daemon all
        ? new Row.Daemon(all.version(), all.uptimeNanos(), all.listen(), all.clusterKeys(), false)
        : row;
  }
}
