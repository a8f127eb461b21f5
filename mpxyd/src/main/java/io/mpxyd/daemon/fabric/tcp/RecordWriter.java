package io.mpxyd.daemon.fabric.tcp;

import static io.mpxyd.protocol.link.RecordCipher.LENGTH_BYTES;
import static io.mpxyd.protocol.link.RecordCipher.MAX_RECORD_BYTES;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.link.RecordCipher;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Writes bytes to a stream as sealed records. It reports them as taken only when their records have
 * gone, so its owner comes back for the rest, and sees all that is queued.
 */
final class RecordWriter {
  private final Stream stream;
  private final LinkBuffers buffers;
  private final RecordCipher cipher;
  private final Spans unsent = new Spans(1);
  private @Nullable Memory wire;

  /** How many of the bytes that the owner will offer next are in the unsent records. */
  private int sealedBytes;

  RecordWriter(Stream stream, LinkBuffers buffers, RecordCipher cipher) {
    this.stream = stream;
    this.buffers = buffers;
    this.cipher = cipher;
  }

  /** As {@link Stream#write}. What was not taken must be offered again. */
  int write(Spans source) throws IOException {
    int taken = 0;
    while (taken < source.bytes()) {
      if (sealedBytes == 0) {
        seal(source, taken);
      }
      unsent.consume(stream.write(unsent));
      if (unsent.bytes() > 0) {
        return taken;
      }
      taken += sealedBytes;
      sealedBytes = 0;
    }
    release();
    return taken;
  }

  void release() {
    if (wire != null) {
      buffers.wires.give(wire);
      wire = null;
    }
  }

  /** The cipher reads a private copy, so a client that rewrites its buffer cannot reach into it. */
  private void seal(Spans source, int from) {
    if (wire == null) {
      wire = buffers.wires.take();
    }
    byte[] text = buffers.arrays.take();
    byte[] record = buffers.arrays.take();
    int end = 0;
    while (from + sealedBytes < source.bytes()
        && wire.holds(end, LENGTH_BYTES + MAX_RECORD_BYTES)) {
      int count = Math.min(source.bytes() - from - sealedBytes, buffers.sizes.textBytes());
      source.get(from + sealedBytes, text, count);
      int size = cipher.seal(text, count, record);
      wire.window(0).putShort(end, (short) size).put(end + LENGTH_BYTES, record, 0, size);
      end += LENGTH_BYTES + size;
      sealedBytes += count;
    }
    buffers.arrays.give(record);
    buffers.arrays.give(text);
    unsent.clear();
    unsent.add(wire, 0, end);
  }
}
