package io.mpxyd.conformance.socket;

import static io.mpxyd.protocol.mix.MixStatus.ENOMEM;
import static io.mpxyd.protocol.mix.MixStatus.SUCCESS;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.RingPair;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Skip;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.stat.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Rings whose client never rings the doorbell. */
final class WatchCases {
  private static final int PAIR_RINGS = 3;
  private static final int MOST_TRIED = 256;

  /** Long enough for a daemon to give up polling, and to sleep. */
  private static final int IDLE_MS = 300;

  private WatchCases() {}

  static void declare(Cases.Group cases) {
    cases.add("CH-30", "a send on an idle watched ring is noticed", WatchCases::send);
    cases.add("CH-30", "so is a receive that a send waits for", WatchCases::receive);
    cases.add("CH-30", "so is room in a full completion ring", WatchCases::room);
    cases.add("CH-31", "watched rings are counted until they are freed", WatchCases::counted);
    cases.add("CH-31", "a watched ring past the limit is refused", WatchCases::limited);
    cases.add("CH-31", "so is a pair with room for one of its rings", WatchCases::limitedPair);
  }

  /** Makes completion queues until one is refused, and returns their ids. */
  private static List<Integer> makeQueues(RawClient client, int most) {
    List<Integer> ids = new ArrayList<>();
    while (ids.size() < most) {
      Message response = client.session.tryCall(queueRequest(client));
      if (response.get(MixHdr.STATUS) != SUCCESS) {
        response.expect(MixHdr.STATUS, ENOMEM);
        client.session.event(MixOp.ERROR_TEXT).expect(MixHdr.STATUS, ENOMEM);
        break;
      }
      ids.add((int) response.get(MixQueue.ID));
    }
    return ids;
  }

  private static Message queueRequest(RawClient client) {
    return client
        .ring(1, CompletionSlot.BYTES)
        .describe(Message.of(MixOp.RING_CQ_CREATE), MixQueue.RING_AT);
  }

  private static RawClient withRoomForAPair(Trial trial) {
    RawClient client = RawClient.openWatched(trial);
    List<Integer> queues = makeQueues(client, PAIR_RINGS);
    if (queues.size() < PAIR_RINGS) {
      throw new Skip("the daemon's administrator allows too few watched rings");
    }
    queues.forEach(id -> client.session.call(Message.of(MixOp.CQ_FREE, id)));
    return client;
  }

  private static void send(Trial trial) throws InterruptedException {
    Duet<RingPair> duet = Duet.join(withRoomForAPair(trial).pair(), RawClient.open(trial).pair());
    duet.expectWorking();
    TimeUnit.MILLISECONDS.sleep(IDLE_MS);
    duet.expectWorking();
  }

  private static void receive(Trial trial) throws InterruptedException {
    Duet<RingPair> duet = Duet.join(RawClient.open(trial).pair(), withRoomForAPair(trial).pair());
    Work send = Work.send(duet.data(5));
    Posted sent = duet.near().post(send);
    TimeUnit.MILLISECONDS.sleep(IDLE_MS);
    duet.far().expectReceipt(duet.far().post(Work.receive(duet.room(5))), send);
    duet.near().expectSuccess(sent);
  }

  private static void room(Trial trial) throws InterruptedException {
    RawClient client = withRoomForAPair(trial);
    RingPair near = client.pair(RawClient.DEPTH, client.completions(1));
    Duet<RingPair> duet = Duet.join(near, RawClient.open(trial).pair());
    Work write = Work.write(duet.grant(duet.room(5)), duet.data(5));
    List<Posted> writes = List.of(near.post(write), near.post(write));
    client.session.await("blocked to be 1", near.sends.ring::isBlocked);
    TimeUnit.MILLISECONDS.sleep(IDLE_MS);
    writes.forEach(near::expectSuccess);
  }

  private static void counted(Trial trial) {
    RawClient client = withRoomForAPair(trial);
    long id = AdminCases.idOf(client);
    RingPair pair = client.pair();
    expectCount(client, id, PAIR_RINGS);
    client.session.call(Message.of(MixOp.QP_FREE, pair.id));
    expectCount(client, id, 1);
  }

  private static void expectCount(RawClient client, long id, long count) {
    Expect.same(
        "the watched rings in the client's row",
        List.of(count),
        AdminCases.snapshot(client.session).all(Row.Client.class).stream()
            .filter(row -> row.id() == id)
            .map(Row.Client::watchedRings)
            .toList());
  }

  private static void limited(Trial trial) {
    reachLimit(RawClient.openWatched(trial));
    RawClient.open(trial).pair();
  }

  private static void limitedPair(Trial trial) {
    RawClient client = withRoomForAPair(trial);
    Message request =
        client.pairRequest(client.ring(1, WorkSlot.SEND_BYTES), client.completions(1));
    client.ring(1, WorkSlot.RECEIVE_BYTES).describe(request, MixRingQp.RECV_RING_AT);
    List<Integer> queues = reachLimit(client);
    client.session.call(Message.of(MixOp.CQ_FREE, queues.get(0)));
    client.session.expectRefusal(request, ENOMEM);
    client.session.call(Message.of(MixOp.CQ_FREE, queues.get(1)));
    client.session.call(request);
  }

  private static List<Integer> reachLimit(RawClient client) {
    List<Integer> queues = makeQueues(client, MOST_TRIED);
    if (queues.size() == MOST_TRIED) {
      throw new Skip("the daemon's limit is too high to reach");
    }
    return queues;
  }
}
