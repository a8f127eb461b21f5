package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import java.util.ArrayDeque;

/** The buffers that all links share. An idle link holds none. */
final class LinkBuffers {
  private static final int MAX_SPARE_BATCHES = 8;

  final LinkSizes sizes;

  /** Every read empties it before the next link has its turn. */
  final Memory inbound;

  private final ArrayDeque<Batch> spare = new ArrayDeque<>();

  LinkBuffers(LinkSizes sizes) {
    this.sizes = sizes;
    inbound = Memory.allocate(sizes.bufferBytes());
  }

  Batch takeBatch() {
    return spare.isEmpty() ? new Batch(sizes) : spare.pop();
  }

  void give(Batch batch) {
    batch.clear();
    if (spare.size() < MAX_SPARE_BATCHES) {
      spare.push(batch);
    }
  }
}
