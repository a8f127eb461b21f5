package io.mpxyd.daemon.fabric.tcp;

import static io.mpxyd.protocol.link.RecordCipher.LENGTH_BYTES;
import static io.mpxyd.protocol.link.RecordCipher.MAX_RECORD_BYTES;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.link.RecordCipher;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads sealed records from a stream. No byte of one leaves here before all of it is verified. */
final class RecordReader {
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
  private final Spans room = new Spans(1);

  // What has come, and is not yet opened.
  private @Nullable Memory wire;
  private int start;
  private int end;

  // What has been opened, and is not yet read.
  private byte @Nullable [] text;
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
        releaseIfEmpty();
        return Math.min(got, 0);
      }
    }
    byte[] opened = text != null ? text : open();
    int count = Math.min(target.bytes(), textEnd - textStart);
    target.put(opened, textStart, count);
    textStart += count;
    releaseIfEmpty();
    return count;
  }

  boolean hasBuffered() {
    return text != null || (end - start >= LENGTH_BYTES && end - start >= LENGTH_BYTES + size());
  }

  void release() {
    start = end;
    textStart = textEnd;
    releaseIfEmpty();
  }

  private int size() {
    return Objects.requireNonNull(wire).window(0).getChar(start);
  }

  private int receive() throws IOException {
    if (wire == null) {
      wire = buffers.wires.take();
    } else if (!wire.holds(start, LENGTH_BYTES + MAX_RECORD_BYTES)) {
      wire.copyFrom(0, wire, start, end - start);
      end -= start;
      start = 0;
    }
    room.clear();
    room.add(wire, end, (int) wire.size() - end);
    int got = stream.read(room);
    end += Math.max(got, 0);
    return got;
  }

  private byte[] open() throws BadRecord {
    int size = size();
    byte[] record = buffers.arrays.take();
    byte[] opened = buffers.arrays.take();
    Objects.requireNonNull(wire).window(0).get(start + LENGTH_BYTES, record, 0, size);
    start += LENGTH_BYTES + size;
    text = opened;
    textStart = 0;
    textEnd = cipher.open(record, size, opened);
    buffers.arrays.give(record);
    if (textEnd == 0) {
      release();
      throw new BadRecord();
    }
    return opened;
  }

  private void releaseIfEmpty() {
    if (text != null && textStart == textEnd) {
      buffers.arrays.give(text);
      text = null;
    }
    if (wire != null && start == end) {
      buffers.wires.give(wire);
      wire = null;
      start = 0;
      end = 0;
    }
  }
}
