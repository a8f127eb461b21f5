package io.mpxyd.daemon.engine.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.daemon.client.ClientSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class WorkersTest {
  private final BlockingQueue<Runnable> engine = new LinkedBlockingQueue<>();
  private final Workers workers = new Workers(engine::add, 1);

  @Test
  void whenMappingsRunOutTheNextRegionIsRefusedInWordsUntilOneIsFreed() throws Exception {
    try (workers) {
      Memory first = (Memory) map();

      assertThat(map()).asString().contains("already have 1 regions", "vm.max_map_count");

      workers.unmap(0, first);
      workers.unmap(0, (Memory) await().until(this::map, Memory.class::isInstance));
    }
  }

  /** The memory, or the words of the refusal. */
  private Object map() throws Exception {
    List<Object> outcome = new ArrayList<>();
    workers.hold(0);
    workers.map(
        0,
        SealedMemory.create(4096).descriptor(),
        4096,
        false,
        new ClientSocket.Mapping() {
          @Override
          public void onMapped(Memory memory) {
            outcome.add(memory);
          }

          @Override
          public void onRefused(String why) {
            outcome.add(why);
          }
        });
    while (outcome.isEmpty()) {
      engine.poll(30, TimeUnit.SECONDS).run();
    }
    return outcome.get(0);
  }
}
