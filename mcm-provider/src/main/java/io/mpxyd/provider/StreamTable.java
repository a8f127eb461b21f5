package io.mpxyd.provider;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Makes an adapter's streams, and routes the daemon's events to them. */
final class StreamTable {
  private static final Set<String> OWN_HOST = Set.of("127.0.0.1", "0:0:0:0:0:0:0:1");

  /** Of its byte streams. Set before the adapter is handed out. */
  int flags;

  private final DaemonAdapter adapter;

  // These are guarded by the monitor.
  private final Set<RingStream> all = new LinkedHashSet<>();
  private final Map<Integer, RingStream> byId = new HashMap<>();

  StreamTable(DaemonAdapter adapter) {
    this.adapter = adapter;
  }

  void requireCapability() {
    if (!adapter.daemonCan(Mix.CAN_STREAM)) {
      throw new ProxyException(
          ErrorCode.UNSUPPORTED, adapter.session + " is too old for streams: upgrade it");
    }
  }

  Connector<RingStream> connector(Address address, Duration timeout) {
    return new Connector<>(adapter, address, timeout, new byte[0], this::newStream);
  }

  Connector<RingStream> connector(InetSocketAddress address, Duration timeout) {
    InetAddress ip = address.getAddress();
    String host = ip == null ? address.getHostString() : ip.getHostAddress();
    return OWN_HOST.contains(host) || host.equals("localhost")
        ? connector(Address.local(address.getPort()), timeout)
        : connector(Address.parse(host + "/" + address.getPort()), timeout).toAnyDaemonPort();
  }

  RingStream newStream(Connection.Opening opening) {
    return newStream(opening, flags);
  }

  /** Does not wait. */
  RingStream newStream(Connection.Opening opening, int flags) {
    requireCapability();
    return adapter.make(
        () -> {
          SealedMemory.Created created = Mappings.back(ByteRing.STREAM_BYTES);
          RingStream stream;
          try {
            stream = new RingStream(adapter, opening, created.memory());
          } catch (ProxyException noBit) {
            C.close(created.descriptor());
            SealedMemory.retire(created.memory());
            throw noBit;
          }
          list(stream);
          Handle pair = stream.connection().pair;
          ByteBuffer request = Mix.message(MixOp.STREAM_CREATE, flags);
          MixStream.SIZE.put(request, ByteRing.STREAM_BYTES);
          MixStream.OUT_BIT.put(request, stream.out.header.tag());
          MixStream.IN_BIT.put(request, stream.in.header.tag());
          opening.prepared().onFailure(pair.made::fail);
          opening
              .prepared()
              .then(
                  () ->
                      pair.made.follow(
                          adapter.mappings.pass(created, pair.unlessWithdrawn(() -> request))));
          return stream;
        });
  }

  /** Returns whether it was for a stream. */
  boolean onEvent(MixOp op, ByteBuffer event) {
    RingStream stream =
        switch (op) {
          case CM_REP, CM_RTU -> byId.get(MixCm.QP_ID.get(event));
          case ENDED -> byId.get(MixEnded.QP_ID.get(event));
          case CLOSE_DELAYED -> byId.get(MixDisconnect.QP_ID.get(event));
          case STREAM_MEMORY, STREAM_WANTS -> byId.get(MixStream.QP_ID.get(event));
          default -> null;
        };
    if (stream == null) {
      return false;
    }
    switch (op) {
      case CM_REP, CM_RTU ->
          stream.onEstablished(CmMessage.decode(event, MixCm.MSG_AT).orElseThrow());
      case ENDED -> stream.connection().onEnded(Failure.ofEnd(event));
      case STREAM_WANTS -> stream.in.grow(MixStream.SIZE.get(event));
      case STREAM_MEMORY -> {
        int descriptor = adapter.session.takeDescriptor();
        stream.onPeersMemory(descriptor, MixStream.SIZE.get(event));
        if (descriptor != UnixTransfer.NO_DESCRIPTOR) {
          C.close(descriptor);
        }
      }
      default -> {
        // A close that is delayed goes on without us.
      }
    }
    return true;
  }

  void onLost(Failure why) {
    List.copyOf(all).forEach(stream -> stream.connection().onEnded(why));
  }

  /** Without the lock. Waits for their delivery until the deadline. */
  void close(long deadline) {
    List<RingStream> open = adapter.session.monitor.get(() -> List.copyOf(all));
    open.forEach(RingStream::startClose);
    open.forEach(stream -> stream.awaitDelivery(deadline));
    if (open.stream().anyMatch(stream -> !stream.connection().ended.isKnown())) {
      // A hang-up could overtake their DISCONNECTs, which have no response of their own.
      Session session = adapter.session;
      session.monitor.await(
          session.monitor.get(() -> session.send(Mix.message(MixOp.PROV_ATTR))), deadline);
    }
  }

  private void list(RingStream stream) {
    Connection connection = stream.connection();
    all.add(stream);
    connection.pair.made.onFailure(connection::onEnded);
    connection.pair.gone.then(
        () -> {
          adapter.rings().free(stream.in.header);
          adapter.rings().free(stream.out.header);
          if (connection.pair.made.value() != null) {
            byId.remove(connection.queuePair());
          }
          all.remove(stream);
        });
    connection.pair.made.onSuccess(made -> byId.put(connection.queuePair(), stream));
  }
}
