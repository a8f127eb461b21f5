package io.mpxyd.daemon.client;

import io.mpxyd.daemon.stats.Snapshots;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixStatPage;
import io.mpxyd.protocol.stat.RowWriter;
import io.mpxyd.protocol.stat.Snapshot;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gives a client a snapshot, a page for each request. */
final class StatRequests implements Consumer<Snapshot> {
  /** How long a reader may keep a snapshot in the daemon's memory. */
  private static final int LEASE_MS = 10_000;

  private final Client client;
  private final Snapshots snapshots;
  private final Leases leases;
  private final Timers.Timer expiry;
  private final Runnable letGo = this::letGo;
  private Leases.@Nullable Lease lease;
  private boolean waiting;
  private @Nullable RowWriter pages;

  StatRequests(Client client, Snapshots snapshots, Leases leases) {
    this.client = client;
    this.snapshots = snapshots;
    this.leases = leases;
    expiry = client.timers.create(letGo);
  }

  void stat(ByteBuffer request) {
    if (waiting) {
      throw Refused.inUse("wait for the STAT_PAGE before the next STAT");
    }
    if (MixHdr.REQ_ID.get(request) == MixStatPage.FIRST) {
      letGo();
      waiting = true;
      snapshots.request(this);
      client.respond(request);
    } else if (pages == null) {
      throw Refused.invalid(
          "a snapshot must be read only once, within 10 s, and before newer ones need its room: ask again");
    } else {
      client.respond(request);
      sendPage(pages);
    }
  }

  @Override
  public void accept(Snapshot snapshot) {
    client.timers.run(() -> begin(snapshot));
  }

  private void begin(Snapshot snapshot) {
    waiting = false;
    pages =
        new RowWriter(
            client.socket.isPrivileged()
                ? snapshot.rows().iterator()
                : UserView.of(snapshot, client.uid()));
    lease = leases.join(snapshot, letGo);
    expiry.startMs(LEASE_MS);
    sendPage(pages);
  }

  void close() {
    snapshots.cancel(this);
    letGo();
  }

  private void sendPage(RowWriter from) {
    client.send(from.nextPage());
    if (!from.hasMore()) {
      letGo();
    }
  }

  private void letGo() {
    pages = null;
    expiry.cancel();
    if (lease != null) {
      lease.leave(letGo);
      lease = null;
    }
  }
}
