package io.mpxyd.daemon.engine.ibverbs;

import io.mpxyd.channel.NativeStruct;
import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.WorkCompletion;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Takes completions from the device several at a time, and hands them out singly. */
final class IbCompletionQueue implements DeviceCompletionQueue {
  private static final int BATCH = 16;
  private static final int WC_BYTES = 48;
  private static final int STATUS_AT = 8;
  private static final int OPCODE_AT = 12;
  private static final int BYTES_AT = 20;
  private static final int IMMEDIATE_AT = 24;
  private static final int QUEUE_PAIR_AT = 28;
  private static final int SENDER_AT = 32;
  private static final int FLAGS_AT = 36;
  private static final int SENDER_LID_AT = 42;
  private static final int WITH_HEADER = 1;
  private static final int WITH_IMMEDIATE = 2;

  final Runnable onReady;

  private final IbDevice device;
  private final Resources.Resource resource;
  private final NativeStruct batch = new NativeStruct(BATCH * WC_BYTES);
  private final ByteBuffer asOnTheWire = batch.bytes.duplicate().order(ByteOrder.BIG_ENDIAN);
  private int held;
  private int next;
  private boolean failed;

  IbCompletionQueue(IbDevice device, Resources.Resource resource, Runnable onReady) {
    this.device = device;
    this.resource = resource;
    this.onReady = onReady;
  }

  @Override
  public boolean poll(WorkCompletion into) {
    if (next == held && !refill()) {
      return false;
    }
    ByteBuffer fields = batch.bytes;
    int at = next++ * WC_BYTES;
    into.id = fields.getLong(at);
    into.status = fields.getInt(at + STATUS_AT);
    into.opcode = fields.getInt(at + OPCODE_AT);
    into.queuePair = fields.getInt(at + QUEUE_PAIR_AT);
    into.bytes = fields.getInt(at + BYTES_AT);
    into.immediate = asOnTheWire.getInt(at + IMMEDIATE_AT);
    into.senderQueuePair = fields.getInt(at + SENDER_AT);
    into.senderLid = fields.getChar(at + SENDER_LID_AT);
    // Some drivers flag the immediate of a send as well.
    boolean received =
        into.status == WorkCompletion.SUCCESS && (into.opcode & WorkCompletion.RECEIVED) != 0;
    int flags = received ? fields.getInt(at + FLAGS_AT) : 0;
    into.hasHeader = (flags & WITH_HEADER) != 0;
    into.hasImmediate = (flags & WITH_IMMEDIATE) != 0;
    return true;
  }

  @Override
  public void arm() {
    long pointer = pointer();
    if (pointer != 0 && !device.calls.arm(pointer)) {
      fail("cannot ask for completion events");
    }
  }

  @Override
  public void close() {
    device.forget(pointer());
    resource.destroy();
  }

  long pointer() {
    return resource.pointer();
  }

  private boolean refill() {
    long pointer = pointer();
    int count = pointer == 0 ? 0 : device.calls.poll(pointer, BATCH, batch.address);
    if (count < 0) {
      fail("cannot poll a completion queue");
    }
    next = 0;
    held = Math.max(count, 0);
    return held > 0;
  }

  private void fail(String reason) {
    if (!failed) {
      failed = true;
      device.reportLater(this, device.name() + " " + reason);
    }
  }
}
