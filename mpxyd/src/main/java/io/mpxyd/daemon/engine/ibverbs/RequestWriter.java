package io.mpxyd.daemon.engine.ibverbs;

import io.mpxyd.channel.NativeStruct;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.daemon.device.SendRequest;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * Lays requests out as ibv_send_wr and ibv_recv_wr, which the library copies as they are posted.
 */
final class RequestWriter {
  private static final int SEGMENT_LIST_AT = 16;
  private static final int SEGMENT_COUNT_AT = 24;
  private static final int OPCODE_AT = 28;
  private static final int FLAGS_AT = 32;
  private static final int IMMEDIATE_AT = 36;

  /** A union: the remote address and key, or a datagram's address handle and queue pair. */
  private static final int WHERE_AT = 40;

  private static final int WHICH_AT = 48;
  private static final int QUEUE_KEY_AT = 52;
  private static final int SIGNALLED = 2;
  private static final int INLINE = 8;

  private static final int SEGMENTS_AT = 128;
  private static final int SEGMENT_BYTES = 16;
  private static final int LENGTH_AT = 8;
  private static final int KEY_AT = 12;

  private final NativeStruct request =
      new NativeStruct(SEGMENTS_AT + SendRequest.MAX_SEGMENTS * SEGMENT_BYTES);
  private final ByteBuffer fields = request.bytes;
  private final ByteBuffer asOnTheWire = fields.duplicate().order(ByteOrder.BIG_ENDIAN);

  RequestWriter() {
    fields.putLong(SEGMENT_LIST_AT, request.address + SEGMENTS_AT);
  }

  long reliable(SendRequest send) {
    fields.putLong(WHERE_AT, send.remoteAddress()).putInt(WHICH_AT, send.remoteKey());
    return common(send);
  }

  long datagram(SendRequest send, long handle, int queueKey) {
    fields.putLong(WHERE_AT, handle).putInt(WHICH_AT, send.remoteNumber());
    fields.putInt(QUEUE_KEY_AT, queueKey);
    return common(send);
  }

  /** A receive begins as a send does. */
  long receive(long id, @Nullable Registration memory, long offset, int length) {
    boolean empty = memory == null || length == 0;
    fields.putLong(0, id).putInt(SEGMENT_COUNT_AT, empty ? 0 : 1);
    if (memory != null) {
      segment(0, memory.address(offset), length, memory.localKey());
    }
    return request.address;
  }

  private long common(SendRequest send) {
    fields.putLong(0, send.id()).putInt(SEGMENT_COUNT_AT, send.segments());
    fields.putInt(OPCODE_AT, send.opcode().code);
    fields.putInt(FLAGS_AT, (send.isSignalled() ? SIGNALLED : 0) | (send.isInline() ? INLINE : 0));
    asOnTheWire.putInt(IMMEDIATE_AT, send.immediate());
    for (int i = 0; i < send.segments(); i++) {
      if (send.isInline()) {
        // The library copies these itself, so they go by their real address.
        segment(i, send.memory(i).address() + send.offset(i), send.length(i), 0);
      } else {
        Registration keys = send.registration(i);
        segment(i, keys.address(send.offset(i)), send.length(i), keys.localKey());
      }
    }
    return request.address;
  }

  private void segment(int index, long address, int length, int key) {
    int at = SEGMENTS_AT + index * SEGMENT_BYTES;
    fields.putLong(at, address).putInt(at + LENGTH_AT, length).putInt(at + KEY_AT, key);
  }
}
