package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import io.mpxyd.protocol.link.RecordCipher;

/** The buffers that all links share. An idle link holds none. */
final class LinkBuffers {
  /** Four whole records: more would no longer stay in a core's cache between cipher and socket. */
  private static final int WIRE_BYTES =
      4 * (RecordCipher.LENGTH_BYTES + RecordCipher.MAX_RECORD_BYTES);

  final LinkSizes sizes;

  /** Every read empties it before the next link has its turn. */
  final Memory inbound;

  final Pool<Batch> batches;

  /** For records on their way to or from a socket. */
  final Pool<Memory> wires = new Pool<>(() -> Memory.allocate(WIRE_BYTES));

  /** For one record, or its text, on the way through the cipher. */
  final Pool<byte[]> arrays = new Pool<>(() -> new byte[RecordCipher.MAX_RECORD_BYTES]);

  LinkBuffers(LinkSizes sizes) {
    this.sizes = sizes;
    inbound = Memory.allocate(sizes.bufferBytes());
    batches = new Pool<>(() -> new Batch(sizes));
  }
}
