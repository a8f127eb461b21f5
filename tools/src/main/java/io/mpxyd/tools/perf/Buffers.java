package io.mpxyd.tools.perf;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import java.nio.ByteBuffer;

/**
 * One side's memory. Both sides lay it out alike, so an offset here is valid at the peer too: a
 * mailbox for signals, the buffers that messages arrive in, and those they leave from. Only a
 * ping-pong needs both kinds on one side; otherwise they are the same buffers.
 */
final class Buffers implements AutoCloseable {
  static final int MAILBOX_BYTES = 256;
  private static final int FIRST_AT = 4096;
  private static final int CACHE_LINE_BYTES = 64;

  private final Region region;
  private final RemoteRegion handle;
  private final long stride;
  private final int mask;
  private final int firstOutgoing;
  private final ByteBuffer[] views;

  Buffers(Adapter adapter, Plan plan) {
    stride = ((long) plan.size() + CACHE_LINE_BYTES - 1) & -CACHE_LINE_BYTES;
    mask = plan.buffers() - 1;
    firstOutgoing = plan.isPingPong() ? plan.buffers() : 0;
    views = new ByteBuffer[firstOutgoing + plan.buffers()];
    long bytes = FIRST_AT + views.length * stride;
    region = plan.registered() ? adapter.register(ownBuffer((int) bytes)) : adapter.allocate(bytes);
    handle = region.grant(Access.values()).handle();
    for (int i = 0; i < views.length; i++) {
      views[i] = region.buffer(FIRST_AT + i * stride, plan.size());
    }
  }

  Region region() {
    return region;
  }

  RemoteRegion handle() {
    return handle;
  }

  ByteBuffer mailbox(int length) {
    return region.buffer(0, Math.min(length, MAILBOX_BYTES));
  }

  /** Which of the buffers a message uses. */
  int slot(long message) {
    return (int) message & mask;
  }

  long incomingAt(long message) {
    return FIRST_AT + slot(message) * stride;
  }

  long outgoingAt(long message) {
    return incomingAt(message) + firstOutgoing * stride;
  }

  ByteBuffer incoming(long message) {
    return views[slot(message)];
  }

  ByteBuffer outgoing(long message) {
    return views[firstOutgoing + slot(message)];
  }

  @Override
  public void close() {
    region.close();
  }

  private static ByteBuffer ownBuffer(int bytes) {
    return ByteBuffer.allocateDirect(bytes + 2 * CACHE_LINE_BYTES).alignedSlice(CACHE_LINE_BYTES);
  }
}
