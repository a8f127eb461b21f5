package io.mpxyd.daemon.fabric.tcp;

import static io.mpxyd.protocol.link.RecordCipher.LENGTH_BYTES;
import static io.mpxyd.protocol.link.RecordCipher.TAG_BYTES;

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

  /** The cipher reads a private copy, so a client that rewrites its buffer cannot reach into it. */
  private Wire seal(Spans source, int from) {
    int wanted = source.bytes() - from;
    byte[] text = buffers.texts.take();
    Wire records = buffers.takeWire(wanted <= buffers.sizes.textBytes());
    start = 0;
    end = 0;
    sealedBytes = 0;
    int count = Math.min(wanted, buffers.sizes.textBytes());
    while (count > 0 && end + LENGTH_BYTES + count + TAG_BYTES <= records.bytes.length) {
      source.get(from + sealedBytes, text, 0, count);
      end = cipher.seal(text, count, records.bytes, end);
      sealedBytes += count;
      count = Math.min(wanted - sealedBytes, count);
    }
    buffers.texts.give(text);
    return records;
  }
}
