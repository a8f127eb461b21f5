package io.mpxyd.daemon.client;

import io.mpxyd.daemon.cm.CmConnection;
import io.mpxyd.daemon.cm.ConnectionManager.Party;
import io.mpxyd.daemon.cm.ConnectionManager.Target;
import io.mpxyd.daemon.config.Resource;
import io.mpxyd.daemon.datagram.Correspondent;
import io.mpxyd.daemon.datagram.DatagramPair;
import io.mpxyd.daemon.datagram.Destination;
import io.mpxyd.daemon.datagram.Feed;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.proxy.ring.RingOwner;
import io.mpxyd.daemon.stats.Tally;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.McmFeed;
import io.mpxyd.protocol.mcm.McmNumbers;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixAddress;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixPair;
import io.mpxyd.protocol.mix.MixPairState;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.mix.PairAttribute;
import io.mpxyd.protocol.stat.Moved;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A client's requests about datagram pairs, and the daemons that those send to. */
final class DatagramRequests implements Correspondent {
  private static final int SENDS_A_TURN = 1024;

  /** Others can fill its inboxes, so backlogs must leave it so many times what they take. */
  private static final int SPARE_FACTOR = 3;

  private final Client client;
  private final PairDirectory directory;
  private final Router router;
  private final Endpoints endpoints;
  private final QueueRequests queues;
  private final Map<Optional<InetSocketAddress>, Integer> ids = new HashMap<>();

  /** By their ids, which count from 1. They last as long as the session. */
  private final List<Destination> destinations = new ArrayList<>();

  private final Map<String, Tally> tallies = new HashMap<>();
  private int sendsLeft = SENDS_A_TURN;
  private long backlogBytes;

  /** The router finds links, and never a device. */
  DatagramRequests(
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

  void create(ByteBuffer request) {
    client.account.requireRoom(Resource.HEAP_BYTES, DatagramPair.HEAP_BYTES);
    int number = directory.nextNumber();
    int id =
        endpoints.add(
            free ->
                queues
                    .newDatagramPair(
                        request,
                        (parts, receives, copies) ->
                            new DatagramPair(
                                directory.exchange,
                                this,
                                number,
                                parts,
                                receives,
                                copies,
                                type ->
                                    endpoints.get(free).tell(NumberedRequests.event(free, type))))
                    .andOnRelease(
                        () -> client.account.refund(Resource.HEAP_BYTES, DatagramPair.HEAP_BYTES)));
    client.account.charge(Resource.HEAP_BYTES, DatagramPair.HEAP_BYTES);
    endpoints.get(id).showPorts(number, 0);
    MixRingQp.QP_ID.put(request, id);
    MixPair.NUMBER.put(request, number);
    client.respond(request);
  }

  /** False if the request is not about a datagram pair. */
  boolean modify(ByteBuffer request) {
    Endpoint endpoint = endpoints.get(MixPairState.QP_ID.get(request));
    if (!(endpoint.traffic instanceof DatagramPair pair)) {
      return false;
    }
    int mask = MixPairState.MASK.get(request);
    int next = (mask & PairAttribute.STATE) == 0 ? pair.state() : MixPairState.STATE.get(request);
    if (mask != 0) {
      PairSteps.DATAGRAMS.check(pair.state(), next, mask);
      if ((mask & PairAttribute.QKEY) != 0) {
        pair.qkey = MixPairState.ACCESS.get(request);
      }
      if (next == MixPairState.RESET) {
        endpoint.renew(MixPairState.TOKEN.get(request));
        ((DatagramPair) endpoint.traffic).succeed(pair);
      } else {
        pair.enter(next, (mask & PairAttribute.EN_SQD_ASYNC_NOTIFY) != 0);
      }
    }
    MixPairState.STATE.put(request, next);
    MixHdr.FLAGS.put(request, Mix.RESPONSE);
    endpoint.tell(request);
    return true;
  }

  /** It starts the dial, but does not wait for it. */
  void findAddress(ByteBuffer request) {
    byte[] gid = MixAddress.GID.get(request, 0);
    Optional<InetSocketAddress> daemon =
        Arrays.equals(gid, new byte[gid.length])
            ? directory.addresses.ofLid(MixAddress.LID.get(request), true)
            : directory.addresses.ofGid(gid);
    Integer id = ids.get(daemon);
    if (id == null) {
      client.account.requireRoom(Resource.HEAP_BYTES, HeapCosts.DESTINATION);
      client.account.charge(Resource.HEAP_BYTES, HeapCosts.DESTINATION);
      destinations.add(new Destination(directory.exchange, this, daemon, Endpoint.name(daemon)));
      id = destinations.size();
      ids.put(daemon, id);
    }
    if (destinations.get(id - 1).feed() == null) {
      ConnectionRequests.requireNoDrain(directory.manager);
    }
    MixHdr.REQ_ID.put(request, id);
    client.respond(request);
  }

  /** Adds what it has moved of late to the totals. */
  void book() {
    tallies.forEach(
        (peer, tally) -> {
          Moved moved = tally.take();
          if (!moved.equals(Moved.NOTHING)) {
            client.book(peer, moved);
          }
        });
  }

  /** After its pairs. A program that has ended by itself was told that its sends had gone. */
  void close(Cause cause) {
    long lingerMs = cause == Cause.CLIENT_GONE ? directory.tcp.settings().timeoutMs() : 0;
    book();
    destinations.forEach(destination -> destination.close(lingerMs));
    client.account.refund(Resource.HEAP_BYTES, (long) destinations.size() * HeapCosts.DESTINATION);
  }

  @Override
  public Optional<String> connect(Feed feed, Optional<InetSocketAddress> daemon) {
    Account account = client.account;
    Optional<String> refusal =
        directory.manager.isDraining()
            ? Optional.of(ConnectionRequests.DRAINING)
            : account
                .whyNoRoom(Resource.OUTGOING_PORTS, 1)
                .or(
                    () ->
                        account.whyNoRoom(
                            Resource.HEAP_BYTES, HeapCosts.CONNECTION + Feed.HEAP_BYTES));
    if (refusal.isEmpty()) {
      ByteBuffer data = McmFeed.LAYOUT.allocate();
      McmNumbers.TARGET.put(data, McmFeed.TARGET);
      McmNumbers.ANY_USER.put(data, directory.acrossUsers ? 1 : 0);
      McmFeed.LID.put(data, directory.addresses.lid());
      McmFeed.GID.put(data, 0, directory.addresses.gid());
      CmConnection connection =
          directory.manager.connect(
              router,
              new Target(daemon, Optional.empty(), 0, directory.tcp.settings().timeoutMs()),
              new Party(feed, feed, client.claimant(), data, CmMessage.NO_ANNEX));
      feed.attach(connection);
      ConnectionRequests.chargeUntilFree(account, connection, 1, Feed.HEAP_BYTES);
    }
    return refusal;
  }

  @Override
  public RingOwner rings() {
    return client;
  }

  @Override
  public int uid() {
    return client.socket.credentials().uid();
  }

  @Override
  public @Nullable Destination destination(int id) {
    return id > 0 && id <= destinations.size() ? destinations.get(id - 1) : null;
  }

  @Override
  public Tally tally(String peer) {
    return tallies.computeIfAbsent(peer, unused -> new Tally());
  }

  @Override
  public boolean maySendMore() {
    if (sendsLeft > 0 && --sendsLeft == 0) {
      client.timers.soon(() -> sendsLeft = SENDS_A_TURN);
    }
    return sendsLeft > 0;
  }

  @Override
  public boolean reserve(int bytes) {
    boolean fits =
        client.account.hasRoom(Resource.HEAP_BYTES, bytes + SPARE_FACTOR * (backlogBytes + bytes));
    if (fits) {
      backlogBytes += bytes;
      client.account.charge(Resource.HEAP_BYTES, bytes);
    }
    return fits;
  }

  @Override
  public void refund(int bytes) {
    backlogBytes -= bytes;
    client.account.refund(Resource.HEAP_BYTES, bytes);
  }
}
