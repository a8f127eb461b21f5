package io.mpxyd.test.system;

import static io.mpxyd.test.tools.Program.soon;
import static java.lang.Thread.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.protocol.stat.Row;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Grant;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bulk on real further threads. The simulation has the faults. */
class MoversTest extends SystemTestBase {
  private static final int BYTES = 5 * MIB + 13;

  private Host nearHost;
  private Host farHost;

  @ParameterizedTest
  @ValueSource(strings = {"local", "on", "off"})
  void bulkBothWaysArrivesWholeAndMoversShareIt(String encryption) throws Exception {
    start(encryption);
    Adapter near = open(nearHost);
    Adapter far = open(farHost);
    Pair pair = connect(near, PLAIN, far, PLAIN);
    Region source = near.allocate(BYTES);
    Region back = near.allocate(BYTES);
    Region received = far.allocate(BYTES);
    Region written = far.allocate(BYTES);
    RemoteRegion target = FabricTestBase.grantAll(written);
    Pair other = connect(far, PLAIN, near, PLAIN);
    Region opposite = Contents.scrambled(far, BYTES);
    Region landed = near.allocate(BYTES);

    long deadline = System.nanoTime() + PATIENCE.toNanos();
    for (int round = 0; round < 10 || !moversHaveWorked(); round++) {
      assertThat(System.nanoTime() - deadline).as("time past the deadline").isNegative();
      Contents.scramble(source.buffer(), round);
      Contents.fill(landed.buffer(), 0);
      pair.server().postReceive(0, received, 0, BYTES);
      other.server().postReceive(0, landed, 0, BYTES);
      pair.client().postSend(1, source, 0, BYTES);
      other.client().postSend(0, opposite, 0, BYTES);
      pair.client().postWrite(2, source, 0, BYTES, target, 0);
      pair.client().postRead(3, back, 0, BYTES, target, 0);

      assertThat(seen(pair.client()).successes(3)).containsExactly(1L, 2L, 3L);
      List.of(pair.server(), other.client(), other.server()).forEach(end -> seen(end).successes(1));
      for (Region copy : List.of(received, written, back)) {
        Contents.assertSame(copy.buffer(), source.buffer());
      }
      Contents.assertSame(landed.buffer(), opposite.buffer());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"local", "on", "off"})
  void onceAGrantIsClosedUnderBulkNoMoverChangesItsMemory(String encryption) throws Exception {
    start(encryption);
    Adapter near = open(nearHost);
    Adapter far = open(farHost);
    Region ones = near.allocate(BYTES);
    Contents.fill(ones.buffer(), 1);
    Region opposite = far.allocate(BYTES);
    RemoteRegion sink = FabricTestBase.grantAll(near.allocate(BYTES));
    Pair other = connect(far, PLAIN, near, PLAIN);
    Region target = far.allocate(BYTES);
    ByteBuffer memory = target.buffer();

    for (int round = 0; round < 10; round++) {
      Pair pair = connect(near, PLAIN, far, PLAIN);
      Grant grant = target.grant(Access.WRITE);
      for (int i = 0; i < 8; i++) {
        other.client().postWrite(0, opposite, 0, BYTES, sink, 0);
        pair.client().postWrite(0, ones, 0, BYTES, grant.handle(), 0);
      }
      Contents.awaitByte(memory, BYTES / 2, 1);
      grant.close();
      Contents.fill(memory, 0);
      pair.client().abort();
      seen(pair.server()).disconnectOf(pair.server());
      seen(other.client()).successes(8);
      Contents.assertAll(memory, 0);
    }
  }

  @Test
  void theKeySetsTheirNumberAndIdleOnesSleepUntilTheDaemonEnds() throws Exception {
    List<Thread> before = List.copyOf(Thread.getAllStackTraces().keySet());
    try (Host none = Host.configured("mover_threads 0").embed();
        Host two = Host.configured("mover_threads 2").embed()) {
      assertThat(threadsOf(none)).extracting(Row.Worker::name).containsExactly("engine");
      assertThat(threadsOf(two))
          .extracting(Row.Worker::name)
          .containsExactly("engine", "mover-1", "mover-2");
      soon().until(() -> moversSince(before).equals(List.of(WAITING, WAITING)));
    }
    soon().until(() -> moversSince(before).isEmpty());
  }

  private static List<Thread.State> moversSince(List<Thread> before) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("mpxyd-mover") && !before.contains(thread))
        .map(Thread::getState)
        .toList();
  }

  private void start(String encryption) throws Exception {
    boolean local = encryption.equals("local");
    String[] lines = {"mover_threads 2", "fabric_encryption " + (local ? "on" : encryption)};
    nearHost = closeLater(Host.networked(lines).embed());
    farHost = local ? nearHost : closeLater(Host.networked(lines).embed());
  }

  private boolean moversHaveWorked() {
    return Stream.of(nearHost, farHost)
        .allMatch(host -> threadsOf(host).stream().skip(1).anyMatch(each -> each.busyNanos() > 0));
  }

  private static List<Row.Worker> threadsOf(Host host) {
    return host.snapshot().all(Row.Worker.class);
  }
}
