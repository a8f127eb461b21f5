package io.mpxyd.conformance.link;

import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.RingPair;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixOp;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;

/** A connection between the suite's peer and a client of the daemon, which the suite plays too. */
public final class Connection {
  public final Peer peer;
  public final RawClient client;
  public final RingPair pair;
  public final Ends ends;

  /** The direction in which the suite sends WRs. */
  public final Sender out = new Sender(this);

  /** The direction in which the daemon does. */
  public final Receiver in = new Receiver(this);

  public Link link;

  private final boolean weRequest;
  private long seed;

  private Connection(Peer peer, Link link, RingPair pair, Ends ends, boolean weRequest) {
    this.peer = peer;
    this.link = link;
    this.pair = pair;
    this.client = pair.client;
    this.ends = ends;
    this.weRequest = weRequest;
  }

  /** One that stands, with the daemon as its acceptor. */
  public static Connection open(Trial trial) throws IOException {
    return toListener(trial).establish();
  }

  /** A link and a listener, and no REQ yet. */
  public static Connection toListener(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    return toListener(peer, peer.link(), RawClient.open(trial));
  }

  private static Connection toListener(Peer peer, Link link, RawClient client) {
    return new Connection(peer, link, client.pair(), new Ends(peer, client.listen(1)), true);
  }

  /** Another on the same link and with the same client, and no REQ yet. */
  public Connection sibling() {
    return toListener(peer, link, client);
  }

  /** The daemon's client has asked for it, and the daemon has dialled. The REQ is still to take. */
  public static Connection fromClient(Trial trial, byte... privateData) throws IOException {
    Peer peer = Peer.of(trial);
    RingPair pair = RawClient.open(trial).pair();
    Ends ends = new Ends(peer, 0);
    ends.id = pair.connect(peer.address(), ends.ourPort, privateData).get(MixConnect.CONNECTION_ID);
    return new Connection(peer, peer.answer(pair.client).complete(), pair, ends, false);
  }

  /** The whole exchange, from the REQ on. */
  public Connection establish() {
    if (weRequest) {
      accept(request());
      return confirm();
    }
    expect(CmOp.REQ);
    return reply();
  }

  /** Sends the REQ, and returns the listener's event. */
  public Message request(byte... privateData) {
    send(CmOp.REQ, privateData);
    return client.session.event(MixOp.CM_REQ);
  }

  /** Has the client accept, and returns the REP. */
  public Frame accept(Message request, byte... privateData) {
    pair.accept(request, privateData);
    return expect(CmOp.REP, privateData);
  }

  public Connection confirm() {
    send(CmOp.RTU);
    pair.expectEstablished(MixOp.CM_RTU);
    return this;
  }

  public Connection reply() {
    send(CmOp.REP);
    expect(CmOp.RTU);
    pair.expectEstablished(MixOp.CM_REP);
    return this;
  }

  public void send(CmOp op, byte... privateData) {
    link.send(ends.ours(op, privateData));
  }

  public Frame expect(CmOp op, byte... privateData) {
    return ends.expect(link, op, privateData);
  }

  /** Checks the DREQ and the client's event, and that the link goes on. It sends no DREP. */
  public Frame expectEnd(Cause cause, long placed, boolean partial) {
    Frame request = expect(CmOp.DREQ, Ends.ending(cause.code, placed, partial));
    pair.expectEnded(cause);
    link.expectService();
    return request;
  }

  /** Checks the answer to a breach of MCM while the daemon has placed nothing. */
  public void expectProtocolError() {
    expectEnd(Cause.PROTOCOL_ERROR, 0, false);
  }

  /** Sends a DREQ, and checks the DREP and the client's event. */
  public void end(Cause cause, long placed, boolean partial) {
    send(CmOp.DREQ, Ends.ending(cause.code, placed, partial));
    expect(CmOp.DREP);
    pair.expectEnded(cause);
  }

  /** Checks that the daemon has nothing to say of this connection, but perhaps a WC tail. */
  public void expectQuiet() {
    client.session.roundTrip();
    link.expectNo("further frames", each -> !each.is(LinkFrames.TAIL) && ends.isOursOrStray(each));
  }

  public void expectNoCompletion() {
    link.roundTrip();
    client.session.roundTrip();
    Expect.same("the client's completions", List.of(), pair.completions.untaken());
  }

  /** Checks that a message crosses in each direction. */
  public void expectWorking() {
    expectDelivery(Work.send(data(5)));
    expectTransmission(Work.send(data(7)));
  }

  /** Sends a request that takes a receive, and checks all that follows from it. */
  public void expectDelivery(Work work, int... cuts) {
    Posted receive = postReceive(work.length() + 1);
    out.send(work, cuts);
    out.expectAnswered();
    expectReceipt(receive, work);
  }

  /** Has the client post a SEND or a WRITE, and checks all that follows from it. */
  public void expectTransmission(Work work) {
    Posted posted = pair.post(work);
    in.expect(work);
    in.answer();
    pair.expectSuccess(posted);
  }

  public Posted postReceive(int size) {
    return pair.post(Work.receive(client.allocate(size)));
  }

  public void expectReceipt(Posted receive, Work sent) {
    pair.expectReceipt(receive, sent);
    Span buffer = receive.work().spans().get(0);
    byte[] message =
        Opcode.isSend(sent.opcode()) ? Segments.bytes(sent, 0, sent.length()) : new byte[0];
    buffer.expect("the receive's bytes", Arrays.copyOf(message, buffer.length()));
  }

  /** Fresh bytes, for either side to send. */
  public Span data(int size) {
    return client.allocate(size).fill(++seed);
  }

  /** Closes the link, and dials another. */
  public void cutAndRedial() throws IOException {
    link.cut();
    link = peer.link();
  }

  /** The RESUME of one who has taken in all that the suite has, and nothing in part. */
  public Frame ourResume(long epoch) {
    return resumeFrame(ends.theirNumber, epoch, in.taken, out.answered);
  }

  /** The RESUME of a daemon that has taken in all that was sent. */
  public Frame theirResume(long epoch) {
    return resumeFrame(ends.ourNumber, epoch, out.sent, in.answered);
  }

  public void resume(long epoch) {
    resume(ourResume(epoch), theirResume(epoch));
  }

  /** Exchanges RESUMEs, the requester's first, and goes back to where they say. */
  public void resume(Frame ours, Frame theirs) {
    if (weRequest) {
      link.send(ours);
    }
    next("RESUME", any -> true).expect(theirs);
    if (!weRequest) {
      expectQuiet();
      link.send(ours);
    }
    out.restart(theirs.get("placed"), ours.get("answered"));
    in.restart(ours.get("placed"), theirs.get("answered"));
  }

  /** Its next frame of that kind, or an earlier one that should not have come. */
  Frame next(String what, Predicate<Frame> kind) {
    return link.take(
        what,
        each ->
            ends.isOursOrStray(each)
                && (kind.test(each) || each.is(LinkFrames.CM) || each.is(LinkFrames.BYE)));
  }

  private static Frame resumeFrame(long number, long epoch, long placed, long answered) {
    return Frame.of(LinkFrames.RESUME)
        .with("connection", number)
        .with("epoch", epoch)
        .with("placed", placed)
        .with("answered", answered);
  }
}
