package io.mpxyd.daemon.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.Snapshot;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class LeasesTest {
  private final Leases leases = new Leases();
  private final List<String> takenBack = new ArrayList<>();

  @Test
  void readersOfOneSnapshotCountOnceAndTheOldestGivesWay() {
    leases.mostRows = 300;
    Snapshot shared = snapshot();
    read("first", shared);
    read("second", shared);
    read("third", snapshot());
    read("fourth", snapshot());
    assertThat(takenBack).isEmpty();

    read("fifth", snapshot());

    assertThat(takenBack).containsExactly("first", "second");
  }

  private void read(String name, Snapshot snapshot) {
    AtomicReference<Leases.Lease> lease = new AtomicReference<>();
    Runnable reader =
        new Runnable() {
          @Override
          public void run() {
            takenBack.add(name);
            lease.get().leave(this);
          }
        };
    lease.set(leases.join(snapshot, reader));
  }

  private static Snapshot snapshot() {
    return new Snapshot(Collections.nCopies(100, new Row.Count("name", 1)));
  }
}
