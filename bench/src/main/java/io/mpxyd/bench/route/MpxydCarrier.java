package io.mpxyd.bench.route;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/** Writes from two clients of the near daemon into one of the far daemon. */
final class MpxydCarrier implements Traffic.Carrier {
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final int WRITES_IN_FLIGHT = 45;

  private final AtomicLong arrived = new AtomicLong();
  private final Semaphore ended = new Semaphore(0);
  private final List<Endpoint> bulk = new ArrayList<>();
  private final Region bulkSource;
  private final Region smallSource;
  private final RemoteRegion target;
  private final Endpoint small;
  private volatile boolean running;

  MpxydCarrier(Path farSocket, String farDaemon) {
    Adapter far = Adapter.open(AdapterOptions.defaults().socket(farSocket));
    Listener listener = far.listen(0);
    Address address = Address.parse(farDaemon + "/" + listener.address().port());
    target = far.allocate(Traffic.BULK_BYTES).grant(Access.WRITE).handle();
    Threads.repeat(() -> listener.accept(Duration.ofDays(1)));

    Adapter forBulk = Adapter.open();
    CompletionQueue completions = forBulk.createCompletionQueue(WRITES_IN_FLIGHT);
    while (bulk.size() < Traffic.MOST_BULK_CONNECTIONS) {
      bulk.add(
          forBulk.connect(address, PATIENCE, EndpointOptions.defaults().completions(completions)));
    }
    bulkSource = forBulk.allocate(Traffic.BULK_BYTES);
    Adapter forSmall = Adapter.open();
    small = forSmall.connect(address, PATIENCE);
    smallSource = forSmall.allocate(Traffic.SMALL_BYTES);
    Threads.repeat(() -> completions.await(this::onWritten, PATIENCE));
  }

  @Override
  public void startBulk(int connections) {
    running = true;
    for (int i = 0; i < WRITES_IN_FLIGHT; i++) {
      write(bulk.get(i % connections));
    }
  }

  @Override
  public void stopBulk() {
    running = false;
    ended.acquireUninterruptibly(WRITES_IN_FLIGHT);
  }

  @Override
  public long arrivedBytes() {
    return arrived.get();
  }

  @Override
  public void smallRoundTrip() {
    small.postWrite(0, smallSource, 0, Traffic.SMALL_BYTES, target, 0);
    small.completions().take(Completion::requireSuccess, PATIENCE);
  }

  private void onWritten(Completion done) {
    done.requireSuccess();
    arrived.addAndGet(Traffic.BULK_BYTES);
    if (running) {
      write(done.endpoint());
    } else {
      ended.release();
    }
  }

  private void write(Endpoint endpoint) {
    endpoint.postWrite(0, bulkSource, 0, Traffic.BULK_BYTES, target, 0);
  }
}
