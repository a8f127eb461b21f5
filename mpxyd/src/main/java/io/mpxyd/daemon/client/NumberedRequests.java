package io.mpxyd.daemon.client;

import io.mpxyd.daemon.config.Resource;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.proxy.Retries;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixAddress;
import io.mpxyd.protocol.mix.MixAsync;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPair;
import io.mpxyd.protocol.mix.MixPairState;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.mix.PairAttribute;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A client's requests about numbered pairs and the daemon's address. */
final class NumberedRequests implements Router.Waiter {
  private final Client client;
  private final PairDirectory directory;
  private final Router router;
  private final Endpoints endpoints;
  private final QueueRequests queues;
  private final Int2ObjectHashMap<NumberedEndpoint> byId = new Int2ObjectHashMap<>();

  /** A step to RTR that waits for the other daemon. The session serves nothing else meanwhile. */
  private record Dialling(
      ByteBuffer request, InetSocketAddress daemon, Consumer<Runnable> finish) {}

  private @Nullable Dialling dialling;

  /** The router finds links, and never a device. */
  NumberedRequests(
      Client client,
      PairDirectory directory,
      Router router,
      Endpoints endpoints,
      QueueRequests queues) {
    this.client = client;
    this.directory = directory;
    this.router = router;
    this.endpoints = endpoints;
    this.queues = queues;
  }

  static ByteBuffer event(int id, int type) {
    ByteBuffer event = Mix.message(MixOp.ASYNC_EVENT);
    MixAsync.ID.put(event, id);
    MixAsync.TYPE.put(event, type);
    return event;
  }

  void tellAddress(ByteBuffer request) {
    MixAddress.LID.put(request, directory.addresses.lid());
    MixAddress.GID.put(request, 0, directory.addresses.gid());
    client.respond(request);
  }

  void create(ByteBuffer request) {
    client.account.requireRoom(Resource.HEAP_BYTES, HeapCosts.NUMBER);
    int id =
        endpoints.add(
            free -> {
              NumberedEndpoint numbered =
                  new NumberedEndpoint(client, directory, router, endpoints, free);
              Endpoints.Queues made = queues.newNumberedPair(request, numbered);
              byId.put(free, numbered);
              return made.andOnRelease(() -> forget(free));
            });
    client.account.charge(Resource.HEAP_BYTES, HeapCosts.NUMBER);
    get(id).number = directory.add(get(id));
    MixRingQp.QP_ID.put(request, id);
    MixPair.NUMBER.put(request, get(id).number);
    client.respond(request);
  }

  void modify(ByteBuffer request) {
    NumberedEndpoint numbered = get(MixPairState.QP_ID.get(request));
    int mask = MixPairState.MASK.get(request);
    if (mask == 0) {
      respond(request, numbered);
      return;
    }
    int next =
        (mask & PairAttribute.STATE) == 0 ? numbered.state() : MixPairState.STATE.get(request);
    PairSteps.CONNECTED.check(numbered.state(), next, mask);
    if (((mask & PairAttribute.TIMEOUT) != 0
            && MixPairState.TIMEOUT.get(request) > Retries.MOST_CODE)
        || ((mask & PairAttribute.MIN_RNR_TIMER) != 0
            && MixPairState.MIN_RNR_TIMER.get(request) > Retries.MOST_CODE)) {
      throw Refused.invalid("timeout and min_rnr_timer are at most " + Retries.MOST_CODE);
    }
    if (next == MixPairState.ERR && numbered.pair().awaitsAnswers()) {
      Consumer<Runnable> finish = client.finishLater(MixOp.PAIR_MODIFY);
      numbered.pair().failOnceAnswered(() -> finish.accept(() -> respond(request, numbered)));
      return;
    }
    boolean hasGid = hasGid(request);
    int lid = MixPairState.DEST_LID.get(request);
    if (next != MixPairState.RTR || (!hasGid && lid == 0)) {
      numbered.modify(request, next);
      respond(request, numbered);
      return;
    }
    ConnectionRequests.requireNoDrain(directory.manager);
    Optional<InetSocketAddress> daemon =
        hasGid
            ? directory.addresses.ofGid(MixPairState.DEST_GID.get(request, 0))
            : directory.addresses.ofLid(lid, directory.has(MixPairState.DEST_NUMBER.get(request)));
    if (daemon.isEmpty()) {
      name(request, daemon);
    } else {
      dialling = new Dialling(request, daemon.get(), client.finishLater(MixOp.PAIR_MODIFY));
      router.find(daemon.get(), this);
    }
  }

  @Override
  public void onRoute(Route route) {
    Dialling done = takeDialling();
    done.finish().accept(() -> name(done.request(), route.peer().map(known -> done.daemon())));
  }

  @Override
  public void onNoRoute(Cause cause, String text) {
    int status =
        switch (cause) {
          case NOT_PERMITTED -> MixStatus.EPERM;
          case NO_RESOURCES -> MixStatus.ENOMEM;
          default -> MixStatus.ENETUNREACH;
        };
    Dialling failed = takeDialling();
    String hint =
        hasGid(failed.request()) ? "" : ". If its LID stands for another address, use GID index 0";
    failed
        .finish()
        .accept(
            () -> {
              throw new Refused(status, text + hint);
            });
  }

  void close() {
    if (dialling != null) {
      router.cancel(dialling.daemon(), this);
    }
  }

  private static boolean hasGid(ByteBuffer request) {
    byte[] gid = MixPairState.DEST_GID.get(request, 0);
    return !Arrays.equals(gid, new byte[gid.length]);
  }

  private void forget(int id) {
    directory.remove(get(id).number);
    byId.remove(id);
    client.account.refund(Resource.HEAP_BYTES, HeapCosts.NUMBER);
  }

  private Dialling takeDialling() {
    Dialling taken = Objects.requireNonNull(dialling);
    dialling = null;
    return taken;
  }

  private void name(ByteBuffer request, Optional<InetSocketAddress> daemon) {
    NumberedEndpoint numbered = get(MixPairState.QP_ID.get(request));
    if (!numbered.pair().isFresh()) {
      throw Refused.invalid("a queue pair that connects through a port cannot name a peer");
    }
    ConnectionRequests.requireNoDrain(directory.manager);
    client.account.requireRoom(Resource.OUTGOING_PORTS, 1);
    client.account.requireRoom(Resource.HEAP_BYTES, HeapCosts.CONNECTION);
    numbered.modify(request, MixPairState.RTR);
    numbered.name(new Rendezvous.Name(daemon, MixPairState.DEST_NUMBER.get(request)));
    respond(request, numbered);
  }

  private void respond(ByteBuffer request, NumberedEndpoint numbered) {
    MixPairState.STATE.put(request, numbered.state());
    MixHdr.FLAGS.put(request, Mix.RESPONSE);
    numbered.endpoint().tell(request);
  }

  private NumberedEndpoint get(int id) {
    NumberedEndpoint numbered = byId.get(id);
    if (numbered == null) {
      throw Refused.unknown("numbered pair", id);
    }
    return numbered;
  }
}
