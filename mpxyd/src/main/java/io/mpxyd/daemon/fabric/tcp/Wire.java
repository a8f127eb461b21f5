package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.memory.Spans;

/** Records on their way between the cipher and a socket, both of which use them in place. */
final class Wire {
  final byte[] bytes;

  private final Memory memory;
  private final Spans spans = new Spans(1);

  Wire(byte[] bytes) {
    this.bytes = bytes;
    memory = Memory.onHeap(bytes);
  }

  /** Until the next call. */
  Spans range(int from, int to) {
    spans.clear();
    spans.add(memory, from, to - from);
    return spans;
  }
}
