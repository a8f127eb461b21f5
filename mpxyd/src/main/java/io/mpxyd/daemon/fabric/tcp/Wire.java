package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.link.RecordCipher;

/** Records on their way between the cipher and a socket, both of which use them in place. */
final class Wire {
  /** Any one record. */
  static final int SHORT_BYTES =
      RecordCipher.LENGTH_BYTES + RecordCipher.MAX_TEXT_BYTES + RecordCipher.TAG_BYTES;

  /** Over four: more would no longer stay in a core's cache between cipher and socket. */
  static final int LONG_BYTES = 288 << 10;

  final byte[] bytes;

  private final Memory memory;
  private final Spans spans = new Spans(1);

  Wire(int size) {
    bytes = new byte[size];
    memory = Memory.onHeap(bytes);
  }

  boolean isShort() {
    return bytes.length == SHORT_BYTES;
  }

  /** Until the next call. */
  Spans range(int from, int to) {
    spans.clear();
    spans.add(memory, from, to - from);
    return spans;
  }
}
