package io.mpxyd.daemon.client;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.config.Resource;
import io.mpxyd.daemon.memory.Descriptor;
import io.mpxyd.daemon.proxy.Proxy;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stream.Loan;
import io.mpxyd.daemon.stream.Stream;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.mix.MixStream;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A client's requests to make streams and to enlarge their rings, and the memory for those. */
final class StreamRequests {
  private static final long LINGER_MS = 300_000;

  private final Client client;
  private final Account account;
  private final Proxy proxy;
  private final MemoryRequests memory;
  private final Doorbell doorbell;
  private final Endpoints endpoints;

  /** The streams of all clients that have gone, which still deliver. */
  private final Set<Endpoint> lingering;

  private final Set<Integer> closedByExit = new HashSet<>();

  /** Mapped, and not yet a stream's. The client's next request waits, so there is only one. */
  private @Nullable Lent arrived;

  StreamRequests(
      Client client,
      Proxy proxy,
      MemoryRequests memory,
      Doorbell doorbell,
      Endpoints endpoints,
      Set<Endpoint> lingering) {
    this.client = client;
    this.proxy = proxy;
    this.memory = memory;
    this.doorbell = doorbell;
    this.endpoints = endpoints;
    this.lingering = lingering;
    account = client.account;
  }

  void create(ByteBuffer request) {
    withMemory(
        MixOp.STREAM_CREATE,
        request,
        Optional.empty(),
        loan -> MixStream.QP_ID.put(request, endpoints.add(id -> newStream(request, id, loan))));
  }

  /** A quarter of the limit is kept for new streams and queues. */
  void grow(ByteBuffer request) {
    withMemory(
        MixOp.STREAM_GROW,
        request,
        account.hasPlenty(Quota.QUEUE_BYTES)
            ? Optional.empty()
            : Optional.of("rings do not grow while most of limit_queue_bytes is in use"),
        loan -> {
          boolean inbound = (MixHdr.REQ_ID.get(request) & MixStream.INBOUND) != 0;
          if (!(endpoints.get(MixStream.QP_ID.get(request)).traffic instanceof Stream stream)
              || !ByteRing.isGrownSize(loan.memory().size())
              || !stream.grow(inbound, loan)) {
            throw Refused.invalid(
                "a ring of an open stream grows to a larger power of two, up to 64 MiB, and only once the last is in use");
          }
          client.count(Counter.STREAM_RINGS_GROWN);
        });
  }

  /** Before its endpoints, of which it takes those that are to deliver what they hold. */
  void close(Cause cause) {
    dropArrived();
    for (Endpoint endpoint : endpoints.all()) {
      if (cause == Cause.CLIENT_GONE
          && endpoint.traffic instanceof Stream stream
          && endpoint.connection != null
          && (stream.isDraining() || (endpoint.stands() && closedByExit.contains(endpoint.id)))) {
        endpoint.connection.close(LINGER_MS);
        Runnable free = endpoints.abandon(endpoint);
        lingering.add(endpoint);
        stream.whenEnded(
            () -> {
              lingering.remove(endpoint);
              client.timers.soon(free);
            });
      }
    }
  }

  private Endpoints.Queues newStream(ByteBuffer request, int id, Loan loan) {
    int outBit = MixStream.OUT_BIT.get(request);
    int inBit = MixStream.IN_BIT.get(request);
    doorbell.requireFree(outBit);
    doorbell.requireFree(inBit);
    if (outBit == inBit || loan.memory().size() != ByteRing.STREAM_BYTES) {
      throw Refused.invalid(
          "a stream needs two bits, and %d bytes".formatted(ByteRing.STREAM_BYTES));
    }
    Stream stream = new Stream(proxy, client, loan, new Teller(id));
    doorbell.attach(outBit, stream.outHeader, stream::onWritten);
    doorbell.attach(inBit, stream.inHeader, stream::onRead);
    if ((MixHdr.REQ_ID.get(request) & MixStream.CLOSE_ON_EXIT) != 0) {
      closedByExit.add(id);
    }
    client.count(Counter.STREAMS_CREATED);
    return new Endpoints.Queues(
        stream,
        () -> {
          closedByExit.remove(id);
          doorbell.detach(outBit);
          doorbell.detach(inBit);
        });
  }

  /** Maps the request's memfd, and then responds unless its use refuses it. */
  private void withMemory(MixOp op, ByteBuffer request, Optional<String> veto, Consumer<Loan> use) {
    if (client.socket.descriptors() == 0) {
      throw new ProtocolViolation("its " + op + " came without a descriptor");
    }
    long size = MixStream.SIZE.getLong(request);
    Optional<String> overLimit =
        veto.or(() -> memory.whyNoMapping(size))
            .or(() -> account.whyNoRoom(Quota.QUEUE_BYTES, size))
            .or(() -> account.whyNoRoom(Resource.DESCRIPTORS, 1));
    Runnable step =
        () -> {
          try {
            if (!client.can(Mix.CAN_STREAM)) {
              throw new Refused(
                  MixStatus.EPERM, "streams need their capability: ask for it in HELLO");
            }
            use.accept(Objects.requireNonNull(arrived));
            arrived = null;
          } finally {
            dropArrived();
          }
          client.respond(request);
        };
    // No memory has a size of -1, so that refuses it and disposes of the descriptor.
    client.socket.mapAndKeep(
        overLimit.isEmpty() ? size : -1, new Lent(size, overLimit, client.finishLater(op), step));
  }

  private void dropArrived() {
    if (arrived != null) {
      arrived.giveBack();
      arrived = null;
    }
  }

  /** It is charged from the request on. */
  private final class Lent implements Loan, ClientSocket.Mapping {
    private final long size;
    private final Optional<String> overLimit;
    private final Consumer<Runnable> finish;
    private Runnable step;
    private @Nullable Memory mapped;
    private @Nullable Descriptor descriptor = Descriptor.NONE;

    Lent(long size, Optional<String> overLimit, Consumer<Runnable> finish, Runnable step) {
      this.size = size;
      this.overLimit = overLimit;
      this.finish = finish;
      this.step = step;
      if (overLimit.isEmpty()) {
        account.charge(Resource.DESCRIPTORS, 1);
        charge(1);
      }
    }

    @Override
    public void onKept(Descriptor kept) {
      descriptor = kept;
    }

    @Override
    public void onMapped(Memory result) {
      mapped = result;
      if (client.isClosed()) {
        giveBack();
      } else {
        arrived = this;
        finish.accept(step);
        step = () -> {};
      }
    }

    @Override
    public void onRefused(String why) {
      if (overLimit.isEmpty()) {
        takeDescriptor();
        charge(-1);
      }
      String text = overLimit.orElse("the daemon cannot map the stream's memory: " + why);
      finish.accept(
          () -> {
            throw new Refused(MixStatus.ENOMEM, text);
          });
    }

    @Override
    public Memory memory() {
      return Objects.requireNonNull(mapped);
    }

    @Override
    public Descriptor takeDescriptor() {
      Descriptor taken = descriptor;
      if (taken == null) {
        return Descriptor.NONE;
      }
      descriptor = null;
      account.refund(Resource.DESCRIPTORS, 1);
      return taken;
    }

    @Override
    public void giveBack() {
      takeDescriptor().close();
      client.socket.unmap(memory());
      charge(-1);
    }

    private void charge(int count) {
      account.charge(Quota.QUEUE_BYTES, count * size);
      memory.chargeMappings(count, size);
    }
  }

  private final class Teller implements Stream.Events {
    private final int id;

    Teller(int id) {
      this.id = id;
    }

    @Override
    public boolean onPeersMemory(Descriptor descriptor, int bytes) {
      return client.pass(event(MixOp.STREAM_MEMORY, bytes), descriptor);
    }

    /** It is only a wish, and so must not pile up for a client that does not read. */
    @Override
    public void onRingWanted(int bytes) {
      if (!client.outbox.isStalled()) {
        client.send(event(MixOp.STREAM_WANTS, bytes));
      }
    }

    private ByteBuffer event(MixOp op, int bytes) {
      ByteBuffer event = Mix.message(op);
      MixStream.QP_ID.put(event, id);
      MixStream.SIZE.put(event, bytes);
      return event;
    }
  }
}
