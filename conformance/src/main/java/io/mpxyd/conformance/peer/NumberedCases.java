package io.mpxyd.conformance.peer;

import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.link.Ends;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.link.Handshake;
import io.mpxyd.conformance.link.Link;
import io.mpxyd.conformance.link.Peer;
import io.mpxyd.conformance.raw.ClientRing;
import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.NumberedClient;
import io.mpxyd.conformance.raw.NumberedRawPair;
import io.mpxyd.conformance.raw.Pair;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Skip;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.PortNumbers;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmNumbers;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixAnnex;
import io.mpxyd.protocol.mix.MixAsync;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPairState;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** What numbered pairs add between daemons. */
final class NumberedCases {
  private static final int NUMBER = 0x0a0b0c;

  private NumberedCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "MIX-102 MIX-115 MCM-100 MCM-101",
        "a pair that was refused waits to be asked",
        NumberedCases::refused);
    cases.add("MCM-101", "a daemon that was not named is refused", NumberedCases::otherDaemon);
    cases.add(
        "MIX-117 MCM-101",
        "another user is refused, unless both daemons allow any",
        NumberedCases::otherUser);
    cases.add("MCM-102", "the lesser of two REQs is withdrawn", NumberedCases::lesser);
    cases.add("MCM-102", "the greater is asked again if it too is refused", NumberedCases::greater);
    cases.add(
        "MIX-127", "ERR waits for the last answers, but not for ever", NumberedCases::lastAnswers);
    cases.add(
        "MIX-120", "a shared receive that is left half full is flushed", NumberedCases::cutShort);
    cases.add("MCM-150", "a REQ names the space of its port", NumberedCases::datagramPort);
    cases.add("MCM-150", "a REP from a datagram port is refused", NumberedCases::datagramReply);
    cases.add(
        "MCM-103 MCM-40",
        "HELD says that an acceptor is not in RTR, also after a cut",
        NumberedCases::notReady);
    cases.add("MIX-120", "a pair whose peer's daemon is lost fails", NumberedCases::lost);
    cases.add("MCM-103", "HELD has the pair's timer, also after a cut", NumberedCases::held);
    cases.add(
        "LINK-100",
        "an annex crosses a link whose hellos have the feature, and no other",
        NumberedCases::annex);
  }

  private static void refused(Trial trial) throws IOException {
    Naming naming = Naming.open(trial);
    naming.refuse();
    Ends wrong = naming.ends();
    naming.link.send(naming.request(wrong, NUMBER + 1));
    wrong.expectRefusal(naming.link, Cause.NO_LISTENER);
    Ends right = naming.connect();
    Posted send = naming.pair.postSolicited(Work.send());
    naming
        .link
        .next("the WR")
        .expect("connection", right.ourNumber)
        .expect("flags", LinkFrames.FIRST | LinkFrames.LAST | LinkFrames.SOLICITED);
    naming.link.send(
        Frame.wc(0).with("connection", right.theirNumber).with("slot", 1).with("wr_tail", 1));
    naming.pair.expectSuccess(send);
  }

  private static void otherDaemon(Trial trial) throws IOException {
    Naming naming = Naming.open(trial);
    naming.refuse();
    Peer other = Peer.of(trial);
    Link link = other.link();
    Ends ends = new Ends(other, 0);
    link.send(naming.request(ends, NUMBER));
    ends.expectRefusal(link, Cause.NO_LISTENER);
  }

  private static void otherUser(Trial trial) throws IOException {
    Naming naming = Naming.open(trial);
    naming.refuse();
    Ends ends = naming.ends();
    naming.link.send(naming.request(ends, NUMBER).with("msg.s_id", naming.user + 1));
    ends.expectRefusal(naming.link, Cause.ACCESS_DENIED);
    Ends willing = naming.ends();
    naming.link.send(
        naming
            .request(willing, NUMBER)
            .with("msg.s_id", naming.user + 1)
            .with("msg.p_data", numbers(NUMBER, naming.pair.number, true)));
    if (naming.allowsAnyUser) {
      willing.expect(naming.link, CmOp.REP);
    } else {
      willing.expectRefusal(naming.link, Cause.ACCESS_DENIED);
      naming.connect();
    }
  }

  private static void lesser(Trial trial) throws IOException {
    Naming naming = Naming.open(trial);
    Ends ends = naming.ends();
    ends.id = Long.MAX_VALUE;
    naming.link.send(naming.request(ends, NUMBER));
    naming.asked.expectRefusal(naming.link, Cause.WITHDRAWN);
    ends.expect(naming.link, CmOp.REP);
  }

  private static void greater(Trial trial) throws IOException {
    Naming naming = Naming.open(trial);
    Ends ends = naming.ends();
    ends.id = 1;
    naming.link.send(naming.request(ends, NUMBER));
    ends.expectRefusal(naming.link, Cause.NO_LISTENER);
    naming.refuse();
    naming.link.take("another REQ", each -> each.is(CmOp.REQ)).expect("msg.dport", 0);
  }

  private static void lastAnswers(Trial trial) throws IOException {
    Naming naming = Naming.open(trial);
    naming.refuse();
    Ends ends = naming.connect();
    NumberedRawPair pair = naming.pair;
    Posted write = pair.post(Work.write(new Handle(0, 0)));
    Posted unanswered = pair.post(Work.write(new Handle(0, 0)));
    naming.link.next("a WR").expect("slot", 1);
    naming.link.next("another WR").expect("slot", 2);
    long start = System.nanoTime();
    pair.client.session.send(pair.step(MixPairState.ERR, 0));
    naming.link.roundTrip();
    naming.link.send(
        Frame.wc(0).with("connection", ends.theirNumber).with("slot", 1).with("wr_tail", 1));
    naming.link.roundTrip();
    boolean inTime = System.nanoTime() - start < TimeUnit.MILLISECONDS.toNanos(500);
    pair.client.session.response(MixOp.PAIR_MODIFY).expect(MixPairState.STATE, MixPairState.ERR);
    int status = pair.completion(write, Opcode.WRITE).status();
    Expect.that(
        "the status",
        status == WcStatus.SUCCESS || (!inTime && status == WcStatus.FLUSHED),
        "0",
        status);
    pair.expectFailure(unanswered, WcStatus.FLUSHED);
  }

  private static void cutShort(Trial trial) throws IOException {
    NumberedClient client = NumberedClient.open(trial);
    ClientRing ring = client.raw.ring(8, WorkSlot.RECEIVE_BYTES);
    NumberedRawPair pair = client.pair(ring, client.raw.share(ring)).startUnnamed();
    Posted receive = ring.post(Work.receive(client.raw.allocate(8)));
    Peer peer = Peer.of(trial);
    Link link = peer.link();
    Ends ends = new Ends(peer, client.raw.listen(1));
    link.send(ends.ours(CmOp.REQ));
    pair.accept(client.session.event(MixOp.CM_REQ));
    ends.expect(link, CmOp.REP);
    link.send(ends.ours(CmOp.RTU));
    link.send(
        Frame.wr(LinkFrames.FIRST, Opcode.SEND)
            .with("connection", ends.theirNumber)
            .with("slot", 1)
            .with("total", 8)
            .carrying(new byte[4]));
    link.send(ends.ours(CmOp.DREQ, Ends.ending(Cause.CLIENT_GONE)));
    pair.expectFailure(receive, WcStatus.FLUSHED);
    client.expectEvent(pair.id, MixAsync.QP_LAST_WQE_REACHED);
  }

  private static void lost(Trial trial) throws IOException {
    Naming naming = Naming.open(trial);
    naming.refuse();
    naming.connect();
    NumberedRawPair pair = naming.pair;
    Posted receive = pair.post(Work.receive());

    naming.link.send(Frame.of(LinkFrames.BYE).with("slot", Cause.LINK_LOST.code));

    pair.expectFailure(receive, WcStatus.FLUSHED);
    pair.owner.expectEvent(pair.id, MixAsync.QP_FATAL);
    pair.expectState(MixPairState.ERR);
  }

  private static void held(Trial trial) throws IOException {
    Naming naming = Naming.open(trial);
    naming.refuse();
    Ends ends = naming.connect();
    naming.link.send(
        Frame.wr(LinkFrames.FIRST | LinkFrames.LAST, Opcode.SEND)
            .with("connection", ends.theirNumber)
            .with("slot", 1));
    naming.link.next("HELD").expect("flags", Wc.HELD).expect("rnr_timer", 13);
    naming.link.cut();
    Link link = naming.peer.link();
    link.send(Frame.of(LinkFrames.RESUME).with("connection", ends.theirNumber).with("epoch", 1));
    link.take("HELD again", each -> each.is(LinkFrames.WC))
        .expect("flags", Wc.HELD)
        .expect("rnr_timer", 13);
  }

  private static void notReady(Trial trial) throws IOException {
    NumberedRawPair pair = NumberedClient.open(trial).pair();
    Peer peer = Peer.of(trial);
    Link link = peer.link();
    Ends ends = new Ends(peer, pair.client.listen(1));
    link.send(ends.ours(CmOp.REQ));
    pair.modify(pair.toInit()).accept(pair.client.session.event(MixOp.CM_REQ));
    ends.expect(link, CmOp.REP);
    link.send(
        Frame.wr(LinkFrames.FIRST | LinkFrames.LAST, Opcode.SEND)
            .with("connection", ends.theirNumber)
            .with("slot", 1));
    link.send(ends.ours(CmOp.RTU));
    link.next("HELD").expect("flags", Wc.HELD).expect("rnr_timer", Wc.NOT_READY);
    link.cut();
    Link next = peer.link();
    next.send(Frame.of(LinkFrames.RESUME).with("connection", ends.theirNumber).with("epoch", 1));
    next.take("HELD again", each -> each.is(LinkFrames.WC)).expect("rnr_timer", Wc.NOT_READY);
    pair.modify(pair.toRtr(0));
    next.take("REWIND", each -> each.is(LinkFrames.WC)).expect("flags", Wc.REWIND);
  }

  private static void datagramPort(Trial trial) throws IOException {
    NumberedClient client = NumberedClient.open(trial);
    Message listen = client.session.call(Message.of(MixOp.LISTEN, PortNumbers.DATAGRAM));
    Peer peer = Peer.of(trial);
    Link link = peer.link();
    Ends plain = new Ends(peer, (int) listen.get(MixListen.SID));
    link.send(plain.ours(CmOp.REQ));
    plain.expectRefusal(link, Cause.NO_LISTENER);
    Ends ends = new Ends(peer, (int) listen.get(MixListen.SID));
    link.send(ends.ours(CmOp.REQ).with("msg.daddr2.qp_type", 4));
    client.session.send(RawClient.answer(MixOp.CM_REJECT, client.session.event(MixOp.CM_REQ)));
    ends.expect(link, CmOp.REJ_USER);
  }

  private static void datagramReply(Trial trial) throws IOException {
    Naming naming = Naming.open(trial);
    NumberedRawPair pair = naming.pair.owner.pair();
    InetSocketAddress daemon = naming.peer.address();
    pair.client.session.call(
        pair.connectRequest(7, new byte[0])
            .with(MixHdr.REQ_ID, PortNumbers.DATAGRAM)
            .with(MixConnect.DAEMON_IP, 0, IpAddresses.encode(daemon.getAddress()))
            .with(MixConnect.DAEMON_PORT, daemon.getPort()));
    Frame request = naming.link.take("REQ", each -> each.is(CmOp.REQ));
    Ends ends =
        Ends.askedBy(naming.peer, request.expect("msg.dport", 7).expect("msg.daddr2.qp_type", 4));
    naming.link.send(ends.ours(CmOp.REP));
    ends.expectRefusal(naming.link, Cause.PROTOCOL_ERROR);
    pair.expectEnded(Cause.PROTOCOL_ERROR);
  }

  private static void annex(Trial trial) throws IOException {
    byte[] annex = Span.pattern(1, Limits.ANNEX_BYTES);
    NumberedClient client = NumberedClient.open(trial);
    int port = client.raw.listen(2);
    for (boolean agreed : List.of(true, false)) {
      Peer peer = Peer.of(trial);
      Handshake handshake = peer.dial();
      handshake.ours.with("features", agreed ? LinkHello.TAKES_ANNEX : 0);
      Link link = handshake.complete();
      Ends ends = new Ends(peer, port);
      Frame frame = Frame.of(LinkFrames.ANNEX).with("annex", annex);
      if (agreed) {
        link.send(frame);
      }
      link.send(ends.ours(CmOp.REQ));
      Message request = client.session.event(MixOp.CM_REQ);
      if (agreed) {
        client.session.event(MixOp.CM_ANNEX).expect(MixAnnex.ANNEX, 0, annex);
      }
      client.session.send(Message.of(MixOp.CM_ANNEX).with(MixAnnex.ANNEX, 0, annex));
      client.session.send(RawClient.answer(MixOp.CM_REJECT, request));
      if (agreed) {
        link.next("ANNEX").expect(frame);
      }
      ends.expect(link, CmOp.REJ_USER);
      link.expectOnlyService();
    }
  }

  private static byte[] numbers(int source, int target, boolean anyUser) {
    return Frame.of(McmNumbers.LAYOUT)
        .with("source", source)
        .with("target", target)
        .with("any_user", anyUser ? 1 : 0)
        .bytes();
  }

  /**
   * A pair in RTS that has named the suite's, and the REQ for that, which has not been answered.
   */
  private record Naming(
      Peer peer, Link link, NumberedRawPair pair, Ends asked, long user, boolean allowsAnyUser) {
    static Naming open(Trial trial) throws IOException {
      Peer peer = Peer.of(trial);
      if (!(peer.address().getAddress() instanceof Inet4Address)) {
        throw new Skip("a GID has no room for the port of a peer on IPv6");
      }
      NumberedRawPair pair = NumberedClient.open(trial).pair();
      pair.modify(pair.toInit());
      // A plain connection makes the link, and skips the case if the daemon may not dial us.
      Pair dialler = pair.client.pair();
      Ends first = new Ends(peer, 0);
      first.id = dialler.connect(peer.address(), first.ourPort).get(MixConnect.CONNECTION_ID);
      Link link = peer.answer(pair.client).complete();
      long user = first.expect(link, CmOp.REQ).get("msg.s_id");
      pair.modify(
              pair.toRtr(NUMBER)
                  .with(MixPairState.DEST_GID, 0, NumberedClient.gidOf(peer.address())))
          .modify(pair.toRts());
      Frame request = link.take("REQ", each -> each.is(CmOp.REQ)).expect("msg.dport", 0);
      byte[] data = Arrays.copyOf(request.getBytes("msg.p_data"), (int) request.get("msg.p_size"));
      boolean anyUser = data.length > 0 && data[data.length - 1] == 1;
      Expect.bytes("the private data", numbers(pair.number, NUMBER, anyUser), data);
      return new Naming(peer, link, pair, Ends.askedBy(peer, request), user, anyUser);
    }

    void refuse() {
      link.send(asked.ours(CmOp.REJ_CM, Ends.ending(Cause.NO_LISTENER)));
      link.roundTrip();
    }

    Ends ends() {
      return new Ends(peer, 0);
    }

    Frame request(Ends ends, int source) {
      return ends.ours(CmOp.REQ, numbers(source, pair.number, false)).with("msg.s_id", user);
    }

    Ends connect() {
      Ends ends = ends();
      link.send(request(ends, NUMBER));
      ends.expect(link, CmOp.REP);
      link.send(ends.ours(CmOp.RTU));
      return ends;
    }
  }
}
