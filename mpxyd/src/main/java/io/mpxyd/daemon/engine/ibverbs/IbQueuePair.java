package io.mpxyd.daemon.engine.ibverbs;

import com.kenai.jffi.MemoryIO;
import io.mpxyd.channel.Errno;
import io.mpxyd.channel.NativeStruct;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.DeviceQueuePair;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.Outcome;
import io.mpxyd.daemon.device.QueueSizes;
import io.mpxyd.daemon.device.Registration;
import io.mpxyd.daemon.device.ReliablePair;
import io.mpxyd.daemon.device.SendRequest;
import io.mpxyd.daemon.engine.ibverbs.PairAttributes.Field;
import org.jspecify.annotations.Nullable;

/** A queue pair of either kind. */
final class IbQueuePair implements ReliablePair {
  private static final int NUMBER_AT = 52;

  private static final int SEND_QUEUE_AT = 8;
  private static final int RECEIVE_QUEUE_AT = 16;
  private static final int SENDS_AT = 32;
  private static final int RECEIVES_AT = 36;
  private static final int SEND_SEGMENTS_AT = 40;
  private static final int RECEIVE_SEGMENTS_AT = 44;
  private static final int INLINE_AT = 48;
  private static final int TYPE_AT = 52;
  private static final int RELIABLE = 2;
  private static final int DATAGRAM = 4;

  private static final int FIRST_PSN = 1;

  private final IbDevice device;
  private final Resources.Resource resource;
  private final boolean datagram;
  private final int queueKey;
  private final int number;

  private IbQueuePair(
      IbDomain domain, QueueSizes sizes, IbCompletionQueue completions, int type, int queueKey)
      throws DeviceException {
    this.device = domain.device;
    this.datagram = type == DATAGRAM;
    this.queueKey = queueKey;
    String action =
        "create a %s queue pair for %s sends, %s receives and %s inline bytes"
            .formatted(
                datagram ? "datagram" : "reliable",
                sizes.sends(),
                sizes.receives(),
                sizes.inlineBytes());
    long queue = completions.pointer();
    if (queue == 0) {
      throw Refusals.of(action, Errno.EINVAL);
    }
    NativeStruct wanted = PairAttributes.cleared();
    wanted.bytes.putLong(SEND_QUEUE_AT, queue).putLong(RECEIVE_QUEUE_AT, queue);
    wanted.bytes.putInt(SENDS_AT, sizes.sends()).putInt(RECEIVES_AT, sizes.receives());
    wanted.bytes.putInt(SEND_SEGMENTS_AT, sizes.segments()).putInt(RECEIVE_SEGMENTS_AT, 1);
    wanted.bytes.putInt(INLINE_AT, sizes.inlineBytes()).putInt(TYPE_AT, type);
    long pointer = device.verbs.ibv_create_qp(domain.pointer(), wanted.address);
    resource = device.resources.adopt(Resources.Kind.QUEUE_PAIR, pointer, action);
    number = numberOf(pointer);
  }

  static DeviceQueuePair datagram(
      IbDomain domain, QueueSizes sizes, IbCompletionQueue completions, int queueKey)
      throws DeviceException {
    IbQueuePair pair = new IbQueuePair(domain, sizes, completions, DATAGRAM, queueKey);
    pair.prepare(pair.initial().set(Field.QUEUE_KEY, queueKey));
    pair.prepare(new PairAttributes(PairAttributes.READY_TO_RECEIVE));
    pair.prepare(new PairAttributes(PairAttributes.READY_TO_SEND).set(Field.SEND_PSN, FIRST_PSN));
    return pair;
  }

  static ReliablePair reliable(IbDomain domain, QueueSizes sizes, IbCompletionQueue completions)
      throws DeviceException {
    IbQueuePair pair = new IbQueuePair(domain, sizes, completions, RELIABLE, 0);
    pair.prepare(pair.initial().set(Field.ACCESS, Domain.REMOTE_WRITE | Domain.REMOTE_READ));
    return pair;
  }

  static int numberOf(long pointer) {
    return MemoryIO.getInstance().getInt(pointer + NUMBER_AT);
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public void connect(Target target, Outcome<ReliablePair> outcome) {
    Way way = device.wayTo(target.path());
    device.resolvers.runInTurn(target.path(), () -> connect(target, way), outcome);
  }

  private ReliablePair connect(Target target, Way way) throws DeviceException {
    String action = "connect to a queue pair at " + way;
    PairAttributes receiving =
        new PairAttributes(PairAttributes.READY_TO_RECEIVE)
            .path(way)
            .set(Field.MTU, target.mtu())
            .set(Field.PEER_NUMBER, target.number())
            .set(Field.RECEIVE_PSN, FIRST_PSN)
            .set(Field.READS_IN, target.readsIn())
            .set(Field.NOT_READY_TIMER, target.notReadyTimer());
    Refusals.check(apply(receiving), action);
    PairAttributes sending =
        new PairAttributes(PairAttributes.READY_TO_SEND)
            .set(Field.SEND_PSN, FIRST_PSN)
            .set(Field.READS_OUT, target.readsOut())
            .set(Field.ACK_TIMEOUT, target.ackTimeout())
            .set(Field.RETRIES, target.retries())
            .set(Field.NOT_READY_RETRIES, target.notReadyRetries());
    Refusals.check(apply(sending), action);
    return this;
  }

  @Override
  public boolean post(SendRequest request) {
    long pointer = resource.pointer();
    if (pointer == 0) {
      return false;
    } else if (!datagram) {
      return device.calls.postSend(pointer, device.writer.reliable(request));
    }
    long handle = request.handle() instanceof IbDomain.Handle to ? to.resource().pointer() : 0;
    return handle != 0
        && device.calls.postSend(pointer, device.writer.datagram(request, handle, queueKey));
  }

  @Override
  public boolean postReceive(long id, @Nullable Registration memory, long offset, int length) {
    long pointer = resource.pointer();
    return pointer != 0
        && device.calls.postReceive(pointer, device.writer.receive(id, memory, offset, length));
  }

  /** Only a device that is gone refuses this, and it has said so by an event. */
  @Override
  public void fail() {
    apply(new PairAttributes(PairAttributes.ERROR));
  }

  @Override
  public void close() {
    resource.destroy();
  }

  private PairAttributes initial() {
    return new PairAttributes(PairAttributes.INIT)
        .set(Field.PARTITION_INDEX, device.partitionIndex)
        .set(Field.PORT, device.portNumber);
  }

  private void prepare(PairAttributes attributes) throws DeviceException {
    int result = apply(attributes);
    if (result != 0) {
      DeviceException refusal = Refusals.of("make a queue pair ready", result);
      close();
      throw refusal;
    }
  }

  private int apply(PairAttributes attributes) {
    return attributes.applyTo(device.verbs, resource.pointer());
  }
}
