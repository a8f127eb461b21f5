package io.mpxyd.test.isolation;

import static io.mpxyd.test.tools.Program.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Region;
import io.mpxyd.test.system.Background;
import io.mpxyd.test.system.SystemTestBase;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicLong;

/** A well-behaved pair that exchanges numbered messages for as long as a test runs. */
final class Bystanders implements AutoCloseable {
  private final SystemTestBase.Pair pair;
  private final Region inbox;
  private final AtomicLong delivered = new AtomicLong();
  private final Background<Object> running;
  private volatile boolean stopping;

  /** The adapter is the server's. */
  Bystanders(SystemTestBase.Pair pair, Adapter receiver) {
    this.pair = pair;
    inbox = receiver.allocate(Long.BYTES);
    running = Background.run(this::exchange);
  }

  void awaitProgress() {
    long before = delivered.get();
    soon().until(() -> running.isDone() || delivered.get() > before + 3);
    if (running.isDone()) {
      running.result();
    }
  }

  @Override
  public void close() {
    awaitProgress();
    stopping = true;
    running.result();
  }

  private void exchange() {
    for (long number = 0; !stopping; number = delivered.incrementAndGet()) {
      pair.server().postReceive(number, inbox, 0, Long.BYTES);
      pair.client().postSend(number, ByteBuffer.allocate(Long.BYTES).putLong(number).array());
      pair.server().completions().take(Completion::requireSuccess, SystemTestBase.PATIENCE);
      pair.client().completions().take(Completion::requireSuccess, SystemTestBase.PATIENCE);
      assertThat(inbox.buffer().order(ByteOrder.BIG_ENDIAN).getLong(0)).isEqualTo(number);
    }
  }
}
