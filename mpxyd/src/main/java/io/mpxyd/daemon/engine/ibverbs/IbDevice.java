package io.mpxyd.daemon.engine.ibverbs;

import static io.mpxyd.channel.Libc.C;

import com.kenai.jffi.MemoryIO;
import io.mpxyd.channel.Errno;
import io.mpxyd.channel.NativeStruct;
import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.daemon.device.Device;
import io.mpxyd.daemon.device.DeviceCompletionQueue;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.DeviceLimits;
import io.mpxyd.daemon.device.Domain;
import io.mpxyd.daemon.device.Outcome;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.Port;
import io.mpxyd.daemon.engine.linux.Poller;
import java.io.IOException;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** An open port. Its completion channel and its events are served by the engine's epoll. */
public final class IbDevice implements Device, AutoCloseable {
  private static final int ASYNC_FD_AT = 268;
  private static final int CHANNEL_FD_AT = 8;
  private static final int F_SETFL = 4;
  private static final int O_NONBLOCK = 0x800;

  private static final int EVENT_BYTES = 16;
  private static final int EVENT_TYPE_AT = 8;
  private static final int CQ_ERROR = 0;
  private static final int QP_FATAL = 1;
  private static final int QP_BAD_REQUEST = 2;
  private static final int QP_BAD_ACCESS = 3;
  private static final int DEVICE_FATAL = 8;
  private static final int PORT_ACTIVE = 9;
  private static final int PORT_ERROR = 10;
  private static final int LID_CHANGE = 11;
  private static final int PKEY_CHANGE = 12;
  private static final int GID_CHANGE = 18;

  private static final int EVENTS_PER_TURN = 64;
  private static final int PINNERS = 4;

  /** So many peers can be absent at once before the others have to wait. */
  private static final int RESOLVERS = 16;

  final Ibverbs verbs;
  final Resources resources;
  final DataCalls calls;
  final RequestWriter writer = new RequestWriter();
  final int portNumber;
  final int partitionIndex;

  /** For what takes time by its size, and for what waits for the network. */
  final DeviceThreads pinners;

  final DeviceThreads resolvers;

  private final String name;
  private final long context;
  private final long channel;
  private final int channelFd;
  private final int eventFd;
  private final PortReader portReader;
  private final VerbsSettings settings;
  private final Poller poller;
  private final DeviceLimits limits;
  private final NativeStruct event = new NativeStruct(EVENT_BYTES);
  private final Long2ObjectHashMap<IbCompletionQueue> queues = new Long2ObjectHashMap<>();
  private PortReader.Reading reading;
  private @Nullable Events events;
  private boolean watching;
  private boolean closed;

  IbDevice(
      String name,
      Ibverbs verbs,
      long context,
      Resources resources,
      PortReader portReader,
      VerbsSettings settings,
      Poller poller)
      throws DeviceException {
    this.settings = settings;
    this.name = name;
    this.verbs = verbs;
    this.context = context;
    this.resources = resources;
    this.portReader = portReader;
    this.poller = poller;
    calls = new DataCalls(context);
    pinners = new DeviceThreads(poller, "mpxyd-pinner", PINNERS);
    resolvers = new DeviceThreads(poller, "mpxyd-resolver", RESOLVERS);
    reading = portReader.read();
    portNumber = reading.number();
    partitionIndex = reading.partitionIndex();
    channel = verbs.ibv_create_comp_channel(context);
    resources.adopt(Resources.Kind.CHANNEL, channel, "create a completion channel");
    channelFd = MemoryIO.getInstance().getInt(channel + CHANNEL_FD_AT);
    eventFd = MemoryIO.getInstance().getInt(context + ASYNC_FD_AT);
    limits = LimitProbe.measure(this, Devices.attributes(verbs, context), reading.messageBytes());
    try {
      pinners.start();
      resolvers.start();
    } catch (DeviceException refusal) {
      finishThreads();
      throw refusal;
    }
  }

  /**
   * Any thread may open a device, but only the engine's may do this, unless it has yet to start.
   */
  public void joinPoller() throws IOException {
    watching = true;
    watch(channelFd, ready -> takeCompletionEvents());
    watch(eventFd, ready -> takeEvent());
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Port port() {
    return reading.port();
  }

  @Override
  public DeviceLimits limits() {
    return limits;
  }

  @Override
  public void setEvents(Events listener) {
    events = listener;
  }

  @Override
  public Domain createDomain() throws DeviceException {
    requireOpen();
    return new IbDomain(
        this,
        resources.adopt(
            Resources.Kind.DOMAIN, verbs.ibv_alloc_pd(context), "create a protection domain"));
  }

  @Override
  public DeviceCompletionQueue createCompletionQueue(int entries, Runnable onReady)
      throws DeviceException {
    requireOpen();
    String action = "create a completion queue of " + entries + " entries";
    long pointer = verbs.ibv_create_cq(context, entries, 0, channel, 0);
    IbCompletionQueue queue =
        new IbCompletionQueue(
            this, resources.adopt(Resources.Kind.COMPLETION_QUEUE, pointer, action), onReady);
    queues.put(pointer, queue);
    return queue;
  }

  /** Frees all that is left on it. Before the poller closes. */
  @Override
  public void close() {
    closed = true;
    stopWatching();
    finishThreads();
    resources.destroyAll();
  }

  Way wayTo(Path path) {
    return new Way(reading, path, settings);
  }

  private void finishThreads() {
    pinners.finish();
    resolvers.finish();
  }

  private void requireOpen() throws DeviceException {
    if (closed) {
      throw new DeviceException(name + " is closed");
    }
  }

  void forget(long queue) {
    queues.remove(queue);
  }

  /** For a failure that a call has met, and so cannot report at once. */
  void reportLater(IbCompletionQueue queue, String reason) {
    poller.execute(
        () -> {
          if (queue.pointer() != 0) {
            tell(listener -> listener.onCompletionQueueFailed(queue, reason));
          }
        });
  }

  private void watch(int fd, IntConsumer handler) throws IOException {
    Errno.check(C.fcntl(fd, F_SETFL, O_NONBLOCK), "fcntl");
    poller.add(fd, Poller.IN, handler);
  }

  private void stopWatching() {
    if (watching) {
      watching = false;
      poller.remove(channelFd);
      poller.remove(eventFd);
    }
  }

  private void takeCompletionEvents() {
    for (int i = 0; i < EVENTS_PER_TURN; i++) {
      if (verbs.ibv_get_cq_event(channel, event.address, event.address + Long.BYTES) != 0) {
        onNothingRead();
        return;
      }
      long pointer = event.bytes.getLong(0);
      // At once, as destroying a queue waits until all its events have been acknowledged.
      verbs.ibv_ack_cq_events(pointer, 1);
      Objects.requireNonNull(queues.get(pointer)).onReady.run();
    }
  }

  private void takeEvent() {
    if (verbs.ibv_get_async_event(context, event.address) != 0) {
      onNothingRead();
      return;
    }
    long subject = event.bytes.getLong(0);
    int type = event.bytes.getInt(EVENT_TYPE_AT);
    String reason = name + " reports: " + verbs.ibv_event_type_str(type);
    verbs.ibv_ack_async_event(event.address);
    switch (type) {
      case CQ_ERROR -> {
        IbCompletionQueue queue = Objects.requireNonNull(queues.get(subject));
        tell(listener -> listener.onCompletionQueueFailed(queue, reason));
      }
      case QP_FATAL, QP_BAD_REQUEST, QP_BAD_ACCESS ->
          tell(listener -> listener.onQueuePairFailed(IbQueuePair.numberOf(subject), reason));
      case DEVICE_FATAL -> onFatal(reason);
      case PORT_ACTIVE, PORT_ERROR, LID_CHANGE, PKEY_CHANGE, GID_CHANGE -> readPort();
      default -> {
        // The rest change nothing that is in use.
      }
    }
  }

  /** The descriptors of a device that has been removed are for ever ready, and give EIO. */
  private void onNothingRead() {
    if (!Errno.isTransient()) {
      onFatal(name + " is gone: " + Refusals.describe(-1));
    }
  }

  /** On RoCE the kernel takes the lock of all network devices for this. */
  private void readPort() {
    pinners.runInTurn(
        portReader,
        portReader::read,
        new Outcome<>(this::onReading, gone -> onFatal(name + ": " + gone.getMessage())));
  }

  private void onReading(PortReader.Reading latest) {
    Port before = port();
    reading = latest;
    if (port().active() && latest.partitionIndex() != partitionIndex) {
      onFatal("verbs_pkey has moved in the port's table, from under its queue pairs");
    } else if (!port().equals(before)) {
      tell(Events::onPortChanged);
    }
  }

  private void onFatal(String reason) {
    stopWatching();
    tell(listener -> listener.onFatal(reason));
  }

  private void tell(Consumer<Events> news) {
    if (events != null && !closed) {
      news.accept(events);
    }
  }
}
