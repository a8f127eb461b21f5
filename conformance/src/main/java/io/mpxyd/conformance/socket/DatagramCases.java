package io.mpxyd.conformance.socket;

import io.mpxyd.conformance.raw.DatagramRawPair;
import io.mpxyd.conformance.raw.Entry;
import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.NumberedClient;
import io.mpxyd.conformance.raw.NumberedRawPair;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.Session;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.link.Datagram;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixAddress;
import io.mpxyd.protocol.mix.MixAsync;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPairState;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.mix.PairAttribute;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Datagrams, within one daemon. */
final class DatagramCases {
  private static final long GLOBAL = 1L << 63;

  private DatagramCases() {}

  static void declare(Cases.Group cases) {
    cases.add("MIX-130 MIX-131", "a datagram pair has steps of its own", DatagramCases::steps);
    cases.add("MIX-131", "ERR flushes it, and it works after RESET", DatagramCases::flushed);
    cases.add("MIX-132", "a daemon has one id, by LID or by GID", DatagramCases::ids);
    cases.add("MIX-133 MIX-138", "a datagram tells where it is from", DatagramCases::header);
    cases.add("MIX-134", "a faulty send stops only the sends", DatagramCases::faulty);
    cases.add("MIX-133 MIX-137", "a datagram for nobody is dropped", DatagramCases::dropped);
    cases.add("MIX-136", "a datagram outlives its sender", DatagramCases::outlives);
    cases.add("MIX-139", "only a receive whose memory has gone is fatal", DatagramCases::receives);
    cases.add(
        "MIX-135 MIX-140", "a pair with no receives loses only its own", DatagramCases::overrun);
  }

  private static void steps(Trial trial) {
    DatagramRawPair near = DatagramRawPair.of(NumberedClient.open(trial));
    NumberedRawPair pair = near.pair();
    Session session = pair.client.session;

    session.expectRefusal(pair.toInit(), MixStatus.EINVAL);
    session.expectRefusal(pair.connectRequest(1, new byte[0]), MixStatus.EADDRINUSE);
    pair.modify(near.toInit());
    session.expectRefusal(pair.toRtr(0), MixStatus.EINVAL);
    pair.expectState(MixPairState.INIT);
    pair.reset();

    near.start().pair().modify(pair.step(MixPairState.SQD, PairAttribute.EN_SQD_ASYNC_NOTIFY));
    pair.owner.expectEvent(pair.id, MixAsync.SQ_DRAINED);
    Posted held = pair.post(near.datagram(near.find(near), 1));
    pair.expectNoMore();
    pair.modify(pair.step(MixPairState.RTS, 0)).expectSuccess(held);
  }

  private static void flushed(Trial trial) {
    DatagramRawPair near = DatagramRawPair.open(trial);
    NumberedRawPair pair = near.pair();
    Posted early = near.postReceive();

    pair.modify(pair.step(MixPairState.ERR, 0));

    pair.expectFailure(early, WcStatus.FLUSHED);
    pair.expectFailure(near.postReceive(), WcStatus.FLUSHED);
    pair.expectFailure(pair.post(near.datagram(near.find(near), 1)), WcStatus.FLUSHED);
    pair.reset();
    near.start().postReceive();
    pair.reset();
    near.start().expectDeliveryTo(near);
  }

  private static void ids(Trial trial) {
    DatagramRawPair near = DatagramRawPair.open(trial);
    NumberedClient client = near.pair().owner;
    Message byLid = Message.of(MixOp.ADDRESS_FIND).with(MixAddress.LID, client.lid);

    client.session.call(byLid).expect(MixHdr.REQ_ID, near.find(client.gid, 0).address());
    client.session.expectRefusal(byLid.with(MixAddress.LID, 0xc001), MixStatus.EINVAL);
  }

  private static void header(Trial trial) {
    DatagramRawPair near = DatagramRawPair.open(trial);
    DatagramRawPair far = DatagramRawPair.open(trial);
    Posted receive = far.postReceive();
    Handle target = new Handle(near.find(far).address() | GLOBAL, 1 << 31);
    Work sent = near.datagram(target, 77).withImmediate(0xfedcba98);

    near.pair().expectSuccess(near.pair().postSolicited(sent));

    Entry entry = far.expectReceipt(receive, near, sent);
    Expect.equal("the flags", 1 | 4 | 8, entry.flags());
    Expect.equal("the immediate", 0xfedcba98L, entry.value() & 0xffffffffL);
    Span room = receive.work().spans().get(0);
    room.part(8, 16).expect("the sender's GID", near.pair().owner.gid);
    room.part(24, 16).expect("the receiver's GID", far.pair().owner.gid);
  }

  private static void faulty(Trial trial) {
    DatagramRawPair near = DatagramRawPair.open(trial);
    DatagramRawPair far = DatagramRawPair.open(trial);
    NumberedRawPair pair = near.pair();
    Handle target = near.find(far);
    for (Work work :
        List.of(
            near.datagram(target, Datagram.MTU + 1),
            near.datagram(new Handle(target.address() + 1, target.key()), 1),
            Work.of(Opcode.SEND, target, pair.owner.keyed(1)))) {
      pair.expectFailure(
          pair.post(work), work.length() > 1 ? WcStatus.LOCAL_LENGTH : WcStatus.LOCAL_PROTECTION);
      pair.expectFailure(pair.post(near.datagram(target, 1)), WcStatus.FLUSHED);
      pair.expectState(MixPairState.SQE);
      far.expectDeliveryTo(near);
      pair.modify(pair.step(MixPairState.RTS, 0));
      near.expectDeliveryTo(far);
    }
  }

  private static void dropped(Trial trial) {
    DatagramRawPair near = DatagramRawPair.open(trial);
    DatagramRawPair far = DatagramRawPair.open(trial);
    DatagramRawPair unready = DatagramRawPair.of(far.pair().owner);
    NumberedRawPair connected = far.pair().owner.pair();
    unready.pair().modify(unready.toInit());
    unready.postReceive();
    connected.start(connected).post(Work.receive(connected.owner.keyed(100)));
    Posted receive = far.postReceive();
    Handle target = near.find(far);

    near.send(near.datagram(new Handle(target.address(), target.key() + 1), 1));
    near.send(near.datagram(near.find(unready), 2));
    near.send(near.datagram(near.find(connected.owner.gid, connected.number), 3));
    near.send(near.datagram(near.find(connected.owner.gid, 0), 4));

    far.expectReceipt(receive, near, near.send(near.datagram(target, 5)));
    unready.pair().expectNoMore();
    connected.expectNoMore();
  }

  private static void outlives(Trial trial) {
    DatagramRawPair near = DatagramRawPair.open(trial);
    DatagramRawPair far = DatagramRawPair.open(trial);
    Posted receive = far.postReceive();
    byte[] payload = near.send(near.datagram(near.find(far), 9)).spans().get(0).bytes();

    near.pair().client.session.close();

    far.expectReceipt(receive, near.pair().owner.lid, near.pair().number, payload);
  }

  private static void receives(Trial trial) {
    DatagramRawPair near = DatagramRawPair.open(trial);
    DatagramRawPair far = DatagramRawPair.open(trial);
    NumberedRawPair pair = far.pair();
    Posted small = pair.post(Work.receive(pair.owner.keyed(Datagram.GRH_BYTES + 9)));

    near.send(near.datagram(near.find(far), 10));
    pair.expectFailure(small, WcStatus.LOCAL_LENGTH);
    near.expectDeliveryTo(far);

    Posted readOnly = pair.post(Work.receive(pair.owner.keyed(100, 0)));
    Posted next = far.postReceive();
    near.send(near.datagram(near.find(far), 10));
    near.send(near.datagram(near.find(far), 10));
    pair.expectFailure(readOnly, WcStatus.LOCAL_PROTECTION);
    pair.expectFailure(next, WcStatus.FLUSHED);
    pair.expectState(MixPairState.ERR);
  }

  private static void overrun(Trial trial) {
    DatagramRawPair near = DatagramRawPair.open(trial);
    DatagramRawPair slow = DatagramRawPair.open(trial);
    DatagramRawPair far = DatagramRawPair.open(trial);
    Work flood = near.datagram(near.find(slow), Datagram.MTU);

    for (int round = 0; round < 100; round++) {
      for (int i = 1; i < RawClient.DEPTH; i++) {
        near.pair().post(flood.unsignalled());
      }
      near.send(flood);
    }
    near.expectDeliveryTo(far);

    long dropped = System.nanoTime() + TimeUnit.SECONDS.toNanos(1);
    slow.pair().client.session.await("a second to pass", () -> System.nanoTime() > dropped);
    slow.expectReceipt(slow.postReceive(), near, near.send(near.datagram(near.find(slow), 1)));
  }
}
