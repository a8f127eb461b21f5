package io.mpxyd.daemon.client;

import io.mpxyd.daemon.cm.CmConnection;
import io.mpxyd.daemon.cm.ConnectionEvents;
import io.mpxyd.daemon.cm.ConnectionManager.Party;
import io.mpxyd.daemon.cm.ConnectionManager.Target;
import io.mpxyd.daemon.config.Resource;
import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.proxy.NumberedPair;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.McmNumbers;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * Connects a numbered pair to the one that it has named. Each end asks once, when it names the
 * other; the earlier is refused, and then waits to be asked. If they cross, the greater id wins.
 */
final class Rendezvous implements ConnectionEvents {
  /** A pair, of this daemon if that is empty. */
  record Name(Optional<InetSocketAddress> daemon, int number) {}

  private static final String NOT_NAMED =
      "the peer did not name this queue pair within retry_cnt and timeout: check that it has gone to RTR, with this pair's number and its GID or LID";
  private static final String OTHER_USER =
      "the peer belongs to another user id: run both as one user, connect through rdma_cm, or set pairs_across_users in both daemons";

  private final Client client;
  private final PairDirectory directory;
  private final Router router;
  private final Endpoint endpoint;
  private final NumberedPair pair;
  private final int number;
  private final Name peer;
  private boolean asking;
  private boolean stood;

  /** The peer has asked, and was refused only as we had an attempt in progress. */
  private boolean putOff;

  private String obstacle = NOT_NAMED;

  Rendezvous(
      Client client, PairDirectory directory, Router router, NumberedEndpoint own, Name peer) {
    this.client = client;
    this.directory = directory;
    this.router = router;
    this.peer = peer;
    endpoint = own.endpoint();
    pair = own.pair();
    number = own.number;
  }

  /** Why no connection stands, with the remedy. */
  String obstacle() {
    return obstacle;
  }

  void ask() {
    putOff = false;
    if (peer.daemon().isEmpty() && peer.number() == number) {
      attach(directory.manager.loop(router.local(), party(ByteBuffer.allocate(0))), 0);
      return;
    }
    ByteBuffer numbers = McmNumbers.LAYOUT.allocate();
    McmNumbers.SOURCE.put(numbers, number);
    McmNumbers.TARGET.put(numbers, peer.number());
    McmNumbers.ANY_USER.put(numbers, directory.acrossUsers ? 1 : 0);
    Target target =
        new Target(peer.daemon(), Optional.empty(), 0, directory.tcp.settings().timeoutMs());
    asking = true;
    attach(directory.manager.connect(router, target, party(numbers)), 1);
  }

  /** Accepts the request, refuses it for its user, or leaves it unanswered. */
  void offer(CmConnection request) {
    ByteBuffer numbers = request.request().data();
    if (stood || !pair.mayConnect() || McmNumbers.SOURCE.get(numbers) != peer.number()) {
      return;
    }
    Optional<Route> named =
        peer.daemon().isEmpty()
            ? Optional.of(router.local())
            : directory.tcp.routeFoundAt(peer.daemon().get());
    if (named.isEmpty()) {
      // The daemon that we named has been lost since. Only a dial shows who is there now.
      putOff = true;
      askIfPutOff();
    } else if (named.get().equals(request.route())) {
      answer(request, McmNumbers.ANY_USER.get(numbers) != 0);
    }
  }

  private void answer(CmConnection request, boolean peerAllowsAnyUser) {
    CmConnection attempt = endpoint.connection;
    if (request.request().user() != client.socket.credentials().uid()
        && !(directory.acrossUsers && peerAllowsAnyUser)) {
      obstacle = OTHER_USER;
      request.refuse(Cause.ACCESS_DENIED);
    } else if (attempt != null && (!asking || attempt.id() > request.id())) {
      putOff = true;
    } else {
      putOff = false;
      asking = false;
      if (attempt != null) {
        attempt.endConnection(Cause.WITHDRAWN, "the peer has asked too");
      }
      attach(request, 0);
      request.accept(party(ByteBuffer.allocate(0)));
    }
  }

  @Override
  public void onEstablished(CmMessage answer) {
    stood = true;
  }

  @Override
  public void onEnded(Cause cause, String text, byte[] privateData) {
    if (stood) {
      endpoint.onEnded(cause, text, privateData);
      return;
    }
    boolean failed = asking && cause != Cause.NO_LISTENER && cause != Cause.ACCESS_DENIED;
    asking = false;
    if (failed && !putOff && pair.isFresh()) {
      pair.orphan();
      endpoint.onEnded(cause, text, privateData);
      return;
    }
    endpoint.connection = null;
    if (cause == Cause.ACCESS_DENIED) {
      obstacle = OTHER_USER;
    }
    askIfPutOff();
  }

  @Override
  public void onCloseDelayed(long timeoutMs) {
    endpoint.onCloseDelayed(timeoutMs);
  }

  @Override
  public void onFault(RuntimeException fault) {
    endpoint.onFault(fault);
  }

  private void askIfPutOff() {
    if (putOff
        && pair.isFresh()
        && !directory.manager.isDraining()
        && client.account.whyNoRoom(Resource.OUTGOING_PORTS, 1).isEmpty()
        && client.account.whyNoRoom(Resource.HEAP_BYTES, HeapCosts.CONNECTION).isEmpty()) {
      ask();
    }
  }

  private void attach(CmConnection connection, int outgoingPorts) {
    ConnectionRequests.chargeUntilFree(client.account, connection, outgoingPorts);
    endpoint.attach(connection, peer.daemon());
    endpoint.showPorts(number, peer.number());
  }

  private Party party(ByteBuffer privateData) {
    return new Party(pair, this, client.claimant(), privateData, CmMessage.NO_ANNEX);
  }
}
