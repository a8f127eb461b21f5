package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import io.mpxyd.protocol.link.RecordCipher;
import io.mpxyd.protocol.link.RunFrame;

/** The buffers that all links share. An idle link holds none. */
final class LinkBuffers {
  final LinkSizes sizes;

  /** For the start of a frame, and one read. It is emptied before the next link has its turn. */
  final Memory inbound;

  final Pool<Batch> clearBatches;

  /** On the heap, where the cipher can read them. */
  final Pool<Batch> batchesToSeal;

  private final Pool<Wire> longWires = new Pool<>(() -> new Wire(Wire.LONG_BYTES));
  private final Pool<Wire> shortWires = new Pool<>(() -> new Wire(Wire.SHORT_BYTES));

  /** For what one record holds, or the start of a frame. */
  final Pool<byte[]> texts = new Pool<>(() -> new byte[RecordCipher.MAX_TEXT_BYTES]);

  LinkBuffers(LinkSizes sizes) {
    this.sizes = sizes;
    inbound =
        Memory.allocate(RunFrame.HEADER_BYTES + RunFrame.MAX_BODY_BYTES + sizes.bufferBytes());
    clearBatches = new Pool<>(() -> new Batch(sizes, Memory.allocate(sizes.bufferBytes())));
    batchesToSeal =
        new Pool<>(() -> new Batch(sizes, Memory.onHeap(new byte[sizes.bufferBytes()])));
  }

  Wire takeWire(boolean forOneRecord) {
    return (forOneRecord ? shortWires : longWires).take();
  }

  void give(Wire wire) {
    (wire.isShort() ? shortWires : longWires).give(wire);
  }
}
