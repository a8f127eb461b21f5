package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import io.mpxyd.protocol.link.RecordCipher;

/** The buffers that all links share. An idle link holds none. */
final class LinkBuffers {
  /** Over four records: more would no longer stay in a core's cache between cipher and socket. */
  private static final int WIRE_BYTES = 288 << 10;

  final LinkSizes sizes;

  /** Every read empties it before the next link has its turn. */
  final Memory inbound;

  final Pool<Batch> batches;

  final Pool<Wire> wires = new Pool<>(() -> new Wire(new byte[WIRE_BYTES]));

  /** For what one record holds. */
  final Pool<byte[]> texts = new Pool<>(() -> new byte[RecordCipher.MAX_TEXT_BYTES]);

  LinkBuffers(LinkSizes sizes) {
    this.sizes = sizes;
    inbound = Memory.allocate(sizes.bufferBytes());
    batches = new Pool<>(() -> new Batch(sizes));
  }
}
