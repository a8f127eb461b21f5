package io.mpxyd.daemon.client;

import io.mpxyd.daemon.cm.CmConnection;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.proxy.NumberedPair;
import io.mpxyd.daemon.proxy.Retries;
import io.mpxyd.protocol.mix.MixKeyed;
import io.mpxyd.protocol.mix.MixPairState;
import io.mpxyd.protocol.mix.PairAttribute;
import java.nio.ByteBuffer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** A numbered pair as its client sees it: a number, a state and rings, which outlast each RESET. */
final class NumberedEndpoint implements NumberedPair.Events {
  int number;

  private final Client client;
  private final PairDirectory directory;
  private final Router router;
  private final Endpoints endpoints;
  private final int id;
  private int state = MixPairState.RESET;
  private @Nullable Rendezvous rendezvous;

  NumberedEndpoint(
      Client client, PairDirectory directory, Router router, Endpoints endpoints, int id) {
    this.client = client;
    this.directory = directory;
    this.router = router;
    this.endpoints = endpoints;
    this.id = id;
  }

  Endpoint endpoint() {
    return endpoints.get(id);
  }

  NumberedPair pair() {
    return (NumberedPair) endpoint().traffic;
  }

  int state() {
    return pair().hasFailed() ? MixPairState.ERR : state;
  }

  /** Takes the attributes that the mask has, and the step, which have both been checked. */
  void modify(ByteBuffer request, int next) {
    int mask = MixPairState.MASK.get(request);
    NumberedPair pair = pair();
    IntPredicate has = bit -> (mask & bit) != 0;
    if (has.test(PairAttribute.ACCESS_FLAGS)) {
      pair.setRights(MixKeyed.rightsOf(MixPairState.ACCESS.get(request)));
    }
    if (has.test(PairAttribute.TIMEOUT)) {
      pair.retries.timeout = MixPairState.TIMEOUT.get(request);
    }
    if (has.test(PairAttribute.RETRY_CNT)) {
      pair.retries.count = Math.min(MixPairState.RETRY_CNT.get(request), Retries.MOST_COUNT);
    }
    if (has.test(PairAttribute.RNR_RETRY)) {
      pair.retries.rnrCount = Math.min(MixPairState.RNR_RETRY.get(request), Retries.MOST_COUNT);
    }
    if (has.test(PairAttribute.MIN_RNR_TIMER)) {
      pair.retries.rnrTimer = MixPairState.MIN_RNR_TIMER.get(request);
    }
    if (next == MixPairState.RESET) {
      endpoint().renew(MixPairState.TOKEN.get(request));
      pair().succeed(pair);
      rendezvous = null;
    } else if (next == MixPairState.RTR) {
      pair.startReceiving();
    } else if (next == MixPairState.ERR) {
      pair.fail();
    } else if (next == MixPairState.SQD && state == MixPairState.RTS) {
      pair.pauseSends(has.test(PairAttribute.EN_SQD_ASYNC_NOTIFY));
    } else if (next == MixPairState.RTS && state == MixPairState.SQD) {
      pair.unpause();
    }
    state = next;
  }

  void name(Rendezvous.Name peer) {
    endpoint().named = true;
    rendezvous = new Rendezvous(client, directory, router, this, peer);
    rendezvous.ask();
  }

  /** A fault in this costs only our client. */
  void offer(CmConnection request) {
    Rendezvous waiting = rendezvous;
    if (waiting != null) {
      client.timers.run(() -> waiting.offer(request));
    }
  }

  @Override
  public void onEvent(int type) {
    endpoint().tell(NumberedRequests.event(id, type));
  }

  @Override
  public void onGaveUp() {
    if (rendezvous != null) {
      endpoint().onGaveUp(rendezvous.obstacle());
    }
  }
}
