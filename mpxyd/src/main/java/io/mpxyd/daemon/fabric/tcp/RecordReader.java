package io.mpxyd.daemon.fabric.tcp;

import static io.mpxyd.protocol.link.RecordCipher.LENGTH_BYTES;

import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.link.RecordCipher;
import java.io.IOException;
import java.util.Arrays;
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

  /** The start of a record, kept apart so that a link which waits holds no more than it must. */
  private byte[] begun = NONE;

  // While whole records have come that are not yet opened.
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
    return text.length > 0 || wire != null;
  }

  /** The stream is mostly asked in vain, so what has begun is moved only if more has come. */
  private int receive() throws IOException {
    Wire room = buffers.wires.take();
    int got = stream.read(room.range(begun.length, room.bytes.length));
    if (got <= 0) {
      buffers.wires.give(room);
      return got;
    }
    System.arraycopy(begun, 0, room.bytes, 0, begun.length);
    start = 0;
    end = begun.length + got;
    keepIfWhole(room);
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
    start = RecordCipher.endOf(records.bytes, start);
    keepIfWhole(records);
  }

  /** Gives it back unless its next record has all come. */
  private void keepIfWhole(Wire records) {
    if (end - start >= LENGTH_BYTES && RecordCipher.endOf(records.bytes, start) <= end) {
      wire = records;
    } else {
      begun = start == end ? NONE : Arrays.copyOfRange(records.bytes, start, end);
      buffers.wires.give(records);
      wire = null;
    }
  }
}
