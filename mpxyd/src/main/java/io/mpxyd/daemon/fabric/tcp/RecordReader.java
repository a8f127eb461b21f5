package io.mpxyd.daemon.fabric.tcp;

import static io.mpxyd.protocol.link.RecordCipher.LENGTH_BYTES;

import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.link.RecordCipher;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads sealed records from a stream. No byte of one leaves here before all of it is verified. */
final class RecordReader {
  private static final byte[] NONE = new byte[0];

  /** A record that is not the next one that the peer sealed. */
  static final class BadRecord extends IOException {
    private static final long serialVersionUID = 1;

    private BadRecord() {
      super("its bytes were changed on the way");
    }
  }

  private final Stream stream;
  private final LinkBuffers buffers;
  private final RecordCipher cipher;

  // While bytes have come that are not yet opened.
  private @Nullable Wire wire;
  private int start;
  private int end;

  // While an opened one is not yet read.
  private byte[] text = NONE;
  private int textStart;
  private int textEnd;

  RecordReader(Stream stream, LinkBuffers buffers, RecordCipher cipher) {
    this.stream = stream;
    this.buffers = buffers;
    this.cipher = cipher;
  }

  /** As {@link Stream#read}, of one record at most. */
  int read(Spans target) throws IOException {
    if (!hasBuffered()) {
      int got = receive();
      if (!hasBuffered()) {
        return Math.min(got, 0);
      }
    }
    if (text.length == 0) {
      open(Objects.requireNonNull(wire));
    }
    int count = Math.min(target.bytes(), textEnd - textStart);
    target.put(text, textStart, count);
    textStart += count;
    if (textStart == textEnd) {
      buffers.texts.give(text);
      text = NONE;
    }
    return count;
  }

  boolean hasBuffered() {
    return text.length > 0 || (wire != null && recordEnd(wire) <= end);
  }

  /** A record that has begun is finished by itself. */
  private int receive() throws IOException {
    Wire room = wire != null ? wire : buffers.takeWire(false);
    int got = stream.read(room.range(end, wire != null ? recordEnd(room) : room.bytes.length));
    end += Math.max(got, 0);
    keepRest(room);
    return got;
  }

  private void open(Wire records) throws BadRecord {
    byte[] opened = buffers.texts.take();
    textStart = 0;
    textEnd = cipher.open(records.bytes, start, opened);
    if (textEnd == 0) {
      throw new BadRecord();
    }
    text = opened;
    start = recordEnd(records);
    keepRest(records);
  }

  /** Part of a record moves to a short wire, so that a link which waits holds little. */
  private void keepRest(Wire records) {
    if (recordEnd(records) <= end || (end > 0 && records.isShort() && start == 0)) {
      wire = records;
      return;
    }
    end -= start;
    wire = end == 0 ? null : buffers.takeWire(true);
    if (wire != null) {
      System.arraycopy(records.bytes, start, wire.bytes, 0, end);
    }
    start = 0;
    buffers.give(records);
  }

  /** As far as what has come tells. */
  private int recordEnd(Wire records) {
    return end - start < LENGTH_BYTES
        ? start + LENGTH_BYTES
        : RecordCipher.endOf(records.bytes, start);
  }
}
