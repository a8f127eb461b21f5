package io.mpxyd.conformance.peer;

import io.mpxyd.conformance.link.Connection;
import io.mpxyd.conformance.link.Ends;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.link.Handshake;
import io.mpxyd.conformance.link.Link;
import io.mpxyd.conformance.link.Peer;
import io.mpxyd.conformance.link.Segments;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Pair;
import io.mpxyd.conformance.raw.Patience;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixOp;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.List;

/** How a session ends, heartbeats, and several rails. */
final class SessionCases {
  private SessionCases() {}

  static void declare(Cases.Group alone, Cases.Group withClient) {
    alone.add(
        "LINK-18 LINK-19",
        "after BYE the link closes, and the next has a greater session",
        SessionCases::bye);
    withClient.add(
        "LINK-18", "BYE ends the connections with its cause", SessionCases::byeEndsConnections);
    alone.add(
        "LINK-20", "a link whose JOIN has a lesser session is closed", SessionCases::lesserSession);
    withClient.add(
        "LINK-20",
        "a greater session ends the connections, and its link goes on",
        SessionCases::greaterSession);
    withClient.add(
        "LINK-23",
        "another incarnation at the peer's address ends the connections at once",
        SessionCases::restart);
    withClient.add(
        "LINK-23",
        "another incarnation with the same own address, but another in JOIN, is another daemon",
        SessionCases::namesake);
    withClient.add(
        "LINK-36",
        "a peer whose new links carry none of the work is given up",
        SessionCases::noProgress);
    withClient.add(
        "LINK-24", "the acceptor uses the link of the RTU", SessionCases::linkOfConfirmation);
    withClient.add(
        "LINK-24", "the requester sends the RTU and its WRs on one link", SessionCases::chosenLink);
    withClient.add(
        "LINK-25 LINK-27 LINK-28",
        "a connection moves between links that stand, and its DREQ follows",
        SessionCases::moves);
    withClient.add(
        "LINK-26",
        "the requester moves a connection to the rail that is left",
        SessionCases::failsOver);
    alone.add(
        "LINK-21", "the daemon speaks on a silent link, and then closes it", SessionCases::silence);
    withClient.add(
        "LINK-22", "the acceptor too dials a lost rail again", SessionCases::acceptorDials);
    withClient.add(
        "LINK-19 LINK-23",
        "a peer that stays away loses its connections and its session",
        SessionCases::staysAway);
  }

  private static void bye(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    Link link = peer.link();
    link.send(Frame.of(LinkFrames.BYE).with("slot", Cause.PROTOCOL_ERROR.code));
    link.expectClosed();
    expectNewSession(peer, link);
  }

  private static void expectNewSession(Peer peer, Link old) throws IOException {
    Link link = peer.link();
    long before = old.theirJoin().get("session");
    long now = link.theirJoin().get("session");
    Expect.that("session of JOIN", now > before, "more than " + before, now);
    link.expectOnlyService();
  }

  private static void byeEndsConnections(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.link.send(Frame.of(LinkFrames.BYE).with("slot", Cause.DAEMON_STOPPED.code));
    c.pair.expectEnded(Cause.DAEMON_STOPPED);
    c.link.expectClosed();
  }

  private static void lesserSession(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    peer.link().roundTrip();
    Link stale = peer.dial().exchangeHellos().exchangeProofs().agree().toLink().expectJoin();
    stale.send(peer.join().with("session", peer.session - 1));
    stale.expectClosed();
    peer.link().expectOnlyService();
  }

  private static void greaterSession(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.peer.session++;
    c.cutAndRedial();
    c.pair.expectEnded(Cause.LINK_LOST);
    c.link.expectOnlyService();
    c.sibling().establish().expectWorking();
  }

  private static void restart(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.peer.incarnation--;
    c.cutAndRedial();
    c.link.expectOnlyService();
    List<Message> ends = c.client.session.events(MixOp.ENDED);
    Expect.that("the client's events", !ends.isEmpty(), "ENDED by now", ends);
    c.pair.expectEnded(Cause.LINK_LOST);
  }

  private static void namesake(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.link.cut();
    Handshake handshake = Peer.of(trial).dial();
    handshake.ours.with("own_", c.peer.address());
    handshake.complete().expectOnlyService();
    c.link = c.peer.link();
    c.resume(1);
    c.expectWorking();
  }

  private static void noProgress(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.link.hush(true);
    c.pair.post(Work.send(c.data(8)));
    Patience patience = new Patience(trial.patience());
    for (int epoch = 1; !endsWithBye(c.link); epoch++) {
      patience.pause("the daemon to give up");
      c.link = c.peer.link();
      c.link.hush(true);
      c.link.send(c.ourResume(epoch));
    }
    c.pair.expectEnded(Cause.LINK_LOST);
  }

  /** Lets the daemon close a link for its silence. Returns whether it said BYE first. */
  private static boolean endsWithBye(Link link) {
    return link.drain().stream().anyMatch(frame -> frame.is(LinkFrames.BYE));
  }

  /** Has the daemon dial a further address of the connection's peer, which calls it rail 1. */
  private static Link secondRail(Connection c) throws IOException {
    ServerSocket door = c.peer.listen();
    Pair pair = c.client.pair();
    Ends ends = new Ends(c.peer, 0);
    ends.id =
        pair.connect((InetSocketAddress) door.getLocalSocketAddress(), ends.ourPort)
            .get(MixConnect.CONNECTION_ID);
    Handshake handshake = c.peer.answer(c.client, door);
    handshake.ours.with("rail", 1);
    return handshake.complete();
  }

  private static void linkOfConfirmation(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    c.accept(c.request());
    c.link = secondRail(c);
    c.confirm().expectWorking();
  }

  /**
   * Finishes the exchange that has come to the REQ. Returns the link that the daemon left aside.
   */
  private static Link replyWithTwoRails(Connection c) throws IOException {
    c.expect(CmOp.REQ);
    Link first = c.link;
    Link second = secondRail(c);
    c.send(CmOp.REP);
    c.pair.expectEstablished(MixOp.CM_REP);
    c.link = second.brings(each -> each.is(CmOp.RTU)) ? second : first;
    c.expect(CmOp.RTU);
    return c.link.equals(first) ? second : first;
  }

  private static void chosenLink(Trial trial) throws IOException {
    Connection c = Connection.fromClient(trial);
    replyWithTwoRails(c);
    c.expectTransmission(Work.send(c.data(8)));
    c.expectWorking();
  }

  private static void failsOver(Trial trial) throws IOException {
    Connection c = Connection.fromClient(trial);
    Link spare = replyWithTwoRails(c);
    c.expectWorking();
    c.link.cut();
    c.link = spare;
    c.resume(1);
    c.expectWorking();
  }

  private static void moves(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Span target = c.client.allocate(8);
    Work write = Work.write(c.client.grant(target, Mix.RIGHT_WRITE), c.data(8));
    Link old = c.link;
    c.link = secondRail(c);
    c.resume(1);
    old.send(c.out.number(Segments.whole(write)));
    old.roundTrip();
    c.out.rewind();
    c.expectDelivery(Work.send(c.data(8)));
    target.expectUntouched("the target of a WR on the old link");
    c.pair.disconnect(0);
    c.expect(CmOp.DREQ, Ends.ending(Cause.ABORTED.code, 1, false));
  }

  private static void silence(Trial trial) throws IOException {
    Link link = Peer.of(trial).link();
    link.hush(true);
    link.expectClosed();
    // After JOIN, one at once and one for each T / 10 until T / 3.
    Expect.that(
        "the frames on a silent link",
        link.framesRead() >= 3,
        "JOIN and at least 2 more",
        link.framesRead());
    Peer.expectServed(trial);
  }

  private static void acceptorDials(Trial trial) throws IOException {
    // This shows that the daemon may dial the suite at all.
    Connection.fromClient(trial);
    Connection c = Connection.open(trial);
    c.link.cut();
    c.link = c.peer.answer(c.client).complete();
    c.resume(1);
    c.expectWorking();
  }

  private static void staysAway(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Posted send = c.pair.post(Work.send(c.data(8)));
    c.in.expect(send.work());
    c.link.cut();
    c.pair.expectEnded(Cause.LINK_LOST);
    EndingCases.expectFailure(c, send, WcStatus.FLUSHED, true);
    expectNewSession(c.peer, c.link);
  }
}
