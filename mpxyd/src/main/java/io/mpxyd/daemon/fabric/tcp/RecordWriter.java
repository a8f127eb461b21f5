package io.mpxyd.daemon.fabric.tcp;

import static io.mpxyd.protocol.link.RecordCipher.LENGTH_BYTES;
import static io.mpxyd.protocol.link.RecordCipher.TAG_BYTES;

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

  // While the stream has not taken all of its records.
  private @Nullable Wire wire;
  private int start;
  private int end;

  /** How many of the bytes that the owner offers next are in those records. */
  private int sealedBytes;

  RecordWriter(Stream stream, LinkBuffers buffers, RecordCipher cipher) {
    this.stream = stream;
    this.buffers = buffers;
    this.cipher = cipher;
  }

  /** As {@link Stream#write}. */
  int write(Spans source) throws IOException {
    int taken = 0;
    while (taken < source.bytes()) {
      if (wire == null) {
        wire = seal(source, taken);
      }
      start += stream.write(wire.range(start, end));
      if (start < end) {
        break;
      }
      buffers.give(wire);
      wire = null;
      taken += sealedBytes;
    }
    return taken;
  }

  private Wire seal(Spans source, int from) {
    int wanted = source.bytes() - from;
    Wire records = buffers.takeWire(wanted <= buffers.sizes.textBytes());
    start = 0;
    end = 0;
    sealedBytes = 0;
    int count = Math.min(wanted, buffers.sizes.textBytes());
    while (count > 0 && end + LENGTH_BYTES + count + TAG_BYTES <= records.bytes.length) {
      end = sealOne(source, from + sealedBytes, count, records.bytes);
      sealedBytes += count;
      count = Math.min(wanted - sealedBytes, count);
    }
    return records;
  }

  /**
   * The cipher reads only the heap, so a client that rewrites its buffer cannot reach into it.
   * Small payloads are there already, in their batch.
   */
  private int sealOne(Spans source, int from, int count, byte[] records) {
    Memory first = source.memory(0);
    if (first.isOnHeap() && from + count <= source.length(0)) {
      return cipher.seal(first.array(), (int) source.offset(0) + from, count, records, end);
    }
    byte[] text = buffers.texts.take();
    source.get(from, text, 0, count);
    int recordEnd = cipher.seal(text, 0, count, records, end);
    buffers.texts.give(text);
    return recordEnd;
  }
}
