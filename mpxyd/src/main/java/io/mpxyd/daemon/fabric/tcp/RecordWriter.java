package io.mpxyd.daemon.fabric.tcp;

import static io.mpxyd.protocol.link.RecordCipher.LENGTH_BYTES;
import static io.mpxyd.protocol.link.RecordCipher.TAG_BYTES;

import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.link.RecordCipher;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Writes bytes to a stream as sealed records. It reports them as taken only when their records have
 * gone, so its owner comes back for the rest, and sees all that is queued.
 */
final class RecordWriter {
  private final Stream stream;
  private final LinkBuffers buffers;
  private final RecordCipher cipher;

  /** The end of the records that the stream has not taken. */
  private @Nullable Spans leftOver;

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
      if (leftOver == null) {
        sealAndWrite(source, taken);
      } else {
        leftOver.consume(stream.write(leftOver));
        leftOver = leftOver.bytes() > 0 ? leftOver : null;
      }
      if (leftOver != null) {
        break;
      }
      taken += sealedBytes;
    }
    return taken;
  }

  /** The cipher reads a private copy, so a client that rewrites its buffer cannot reach into it. */
  private void sealAndWrite(Spans source, int from) throws IOException {
    byte[] text = buffers.texts.take();
    Wire wire = buffers.wires.take();
    int end = 0;
    for (sealedBytes = 0; ; ) {
      int count = Math.min(source.bytes() - from - sealedBytes, buffers.sizes.textBytes());
      if (count == 0 || end + LENGTH_BYTES + count + TAG_BYTES > wire.bytes.length) {
        break;
      }
      source.get(from + sealedBytes, text, count);
      end = cipher.seal(text, count, wire.bytes, end);
      sealedBytes += count;
    }
    int written = stream.write(wire.range(0, end));
    if (written < end) {
      leftOver = new Wire(Arrays.copyOfRange(wire.bytes, written, end)).range(0, end - written);
    }
    buffers.wires.give(wire);
    buffers.texts.give(text);
  }
}
