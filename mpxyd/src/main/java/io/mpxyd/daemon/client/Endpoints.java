package io.mpxyd.daemon.client;

import io.mpxyd.daemon.cm.Traffic;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.proxy.ring.Rings;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Disconnects;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.MixHdr;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.function.IntFunction;

/** A client's endpoints, with rings or without. */
final class Endpoints {
  private final Client client;
  private final Rings rings;
  private final Disconnects disconnects;
  private final Handles<Endpoint> handles;

  /**
   * What an endpoint carries, and what frees its rings once that has closed.
   *
   * @param successor makes new traffic in those rings, with that token
   */
  record Queues(Traffic traffic, Runnable release, IntFunction<Traffic> successor) {
    Queues(Traffic traffic, Runnable release) {
      this(
          traffic,
          release,
          token -> {
            throw new IllegalStateException("only a numbered pair has a successor");
          });
    }

    Queues andOnRelease(Runnable action) {
      return new Queues(
          traffic,
          () -> {
            release.run();
            action.run();
          },
          successor);
    }
  }

  Endpoints(Client client, Rings rings, Disconnects disconnects) {
    this.client = client;
    this.rings = rings;
    this.disconnects = disconnects;
    handles = new Handles<>("endpoint", client.account, Quota.ENDPOINTS);
  }

  /** Returns the id, which the maker is given too. */
  int add(IntFunction<Queues> maker) {
    int added = handles.add(id -> new Endpoint(client, rings, disconnects, id, maker.apply(id)));
    client.count(Counter.MCM_QP_CREATE);
    return added;
  }

  Endpoint get(int id) {
    return handles.get(id);
  }

  List<Endpoint> all() {
    return handles.all();
  }

  void free(ByteBuffer request) {
    int id = MixHdr.REQ_ID.get(request);
    get(id).close(Cause.ABORTED, "its endpoint was freed");
    handles.remove(id);
    client.respond(request);
  }

  /** Lets it outlive the session. It stays charged until the result is run, after its end. */
  Runnable abandon(Endpoint endpoint) {
    endpoint.book(new HashMap<>());
    client.account.charge(Quota.ENDPOINTS, 1);
    handles.remove(endpoint.id);
    return () -> {
      endpoint.close(Cause.CLIENT_GONE, "its program has gone");
      client.account.refund(Quota.ENDPOINTS, 1);
    };
  }

  void close(Cause cause, String text) {
    all().forEach(endpoint -> client.closeGuarded(() -> endpoint.close(cause, text)));
    handles.clear();
  }
}
