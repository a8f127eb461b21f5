package io.mpxyd.conformance.peer;

import io.mpxyd.conformance.link.Ends;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.link.Link;
import io.mpxyd.conformance.link.Peer;
import io.mpxyd.conformance.raw.DatagramRawPair;
import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.NumberedClient;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Skip;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.link.Datagram;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmFeed;
import io.mpxyd.protocol.mcm.McmNumbers;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.MixConnect;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.Inet4Address;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** Datagrams between daemons. */
final class FeedCases {
  private static final int NUMBER = 0x0a0b0c;
  private static final int LID = 0x1d2e;

  private FeedCases() {}

  static void declare(Cases.Group cases) {
    cases.add("MCM-110 MIX-136", "a feed sends its stream, and is then closed", FeedCases::sent);
    cases.add("MIX-135", "a daemon that takes nothing delays no other", FeedCases::stuck);
    cases.add("MCM-110 LINK-110", "a stream is taken wherever it is cut", FeedCases::cut);
    cases.add("LINK-110", "a frame or a datagram that is too long ends a feed", FeedCases::tooLong);
    cases.add("LINK-111", "a part of a datagram is dropped at a resume", FeedCases::resumed);
    cases.add("MIX-137", "another user's datagram is dropped", FeedCases::otherUser);
  }

  private static void sent(Trial trial) throws IOException {
    Feeding feeding = Feeding.open(trial);
    DatagramRawPair near = feeding.near;
    ByteArrayOutputStream expected = new ByteArrayOutputStream();
    for (int bytes : List.of(1, Datagram.MTU, Datagram.MTU, 300)) {
      List<Span> spans = near.datagram(feeding.target, bytes).spans();
      // With what a program left in the immediate, which is not for the peer to see.
      near.send(new Work(Opcode.SEND, spans, feeding.target, -1, 0, 0, true));
      expected.writeBytes(datagram(near.pair().number, NUMBER, Span.pattern(bytes, bytes)));
    }
    near.pair().client.session.close();

    feeding.accept();

    ByteArrayOutputStream stream = new ByteArrayOutputStream();
    while (stream.size() < expected.size()) {
      Frame frame = feeding.link.take("DATAGRAMS", each -> each.is(LinkFrames.DATAGRAMS));
      frame.expect("connection", feeding.asked.ourNumber);
      Expect.that("a frame", frame.payload().length <= 8192, "at most 8192 bytes", frame);
      stream.writeBytes(frame.payload());
    }
    Expect.bytes("the stream", expected.toByteArray(), stream.toByteArray());
    feeding.asked.expect(feeding.link, CmOp.DREQ, Ends.ending(Cause.CLOSED));
  }

  private static void stuck(Trial trial) throws IOException {
    Feeding feeding = Feeding.open(trial);
    DatagramRawPair near = feeding.near;
    Work flood = near.datagram(feeding.target, Datagram.MTU);

    for (int round = 0; round < 100; round++) {
      for (int i = 1; i < RawClient.DEPTH; i++) {
        near.pair().post(flood.unsignalled());
      }
      near.send(flood);
    }

    near.expectDeliveryTo(near);
    feeding.accept();
  }

  private static void cut(Trial trial) throws IOException {
    Feeding feeding = Feeding.open(trial);
    Ends feed = feeding.offer(feeding.user);
    byte[] payload = Span.pattern(1, 50);
    byte[] one = feeding.datagram(payload);
    for (int at : List.of(0, 1, Datagram.BYTES, Datagram.BYTES + 1, one.length - 1)) {
      Posted receive = feeding.near.postReceive();

      feeding.link.send(Frame.datagrams(feed.theirNumber, Arrays.copyOf(one, at)));
      feeding.link.send(Frame.datagrams(feed.theirNumber, Arrays.copyOfRange(one, at, one.length)));

      feeding.near.expectReceipt(receive, LID, NUMBER, payload);
      receive.work().spans().get(0).part(8, 16).expect("the sender's GID", Span.pattern(2, 16));
    }
  }

  private static void tooLong(Trial trial) throws IOException {
    Feeding feeding = Feeding.open(trial);
    for (byte[] bytes : List.of(new byte[8193], feeding.datagram(new byte[Datagram.MTU + 1]))) {
      Ends feed = feeding.offer(feeding.user);

      feeding.link.send(Frame.datagrams(feed.theirNumber, bytes));

      feed.expect(feeding.link, CmOp.DREQ, Ends.ending(Cause.PROTOCOL_ERROR));
      feeding.link.send(feed.ours(CmOp.DREP));
    }
    feeding.near.expectDeliveryTo(feeding.near);
  }

  private static void resumed(Trial trial) throws IOException {
    Feeding feeding = Feeding.open(trial);
    Ends feed = feeding.offer(feeding.user);
    byte[] payload = Span.pattern(1, 50);
    Posted receive = feeding.near.postReceive();
    feeding.link.send(
        Frame.datagrams(feed.theirNumber, Arrays.copyOf(feeding.datagram(new byte[99]), 40)));
    feeding.link.roundTrip();

    feeding.link.cut();
    Link link = feeding.peer.link();
    Frame resume = Frame.of(LinkFrames.RESUME).with("epoch", 1);
    link.send(resume.copy().with("connection", feed.theirNumber));
    link.take("RESUME", each -> each.is(LinkFrames.RESUME))
        .expect(resume.with("connection", feed.ourNumber));
    link.send(Frame.datagrams(feed.theirNumber, feeding.datagram(payload)));

    feeding.near.expectReceipt(receive, LID, NUMBER, payload);
  }

  private static void otherUser(Trial trial) throws IOException {
    Feeding feeding = Feeding.open(trial);
    Ends stranger = feeding.offer(feeding.user + 1);
    Ends own = feeding.offer(feeding.user);
    Posted receive = feeding.near.postReceive();

    feeding.link.send(Frame.datagrams(stranger.theirNumber, feeding.datagram(new byte[1])));
    feeding.link.send(Frame.datagrams(own.theirNumber, feeding.datagram(new byte[2])));

    feeding.near.expectReceipt(receive, LID, NUMBER, new byte[2]);
  }

  private static byte[] datagram(int source, int target, byte[] payload) {
    return Frame.of(Datagram.LAYOUT)
        .with("source", source)
        .with("target", target)
        .with("qkey", DatagramRawPair.QKEY)
        .carrying(payload)
        .bytes();
  }

  private static Frame feedOf(int lid, byte[] gid) {
    return Frame.of(McmFeed.LAYOUT).with("numbers.target", 1).with("lid", lid).with("gid", gid);
  }

  /** A pair that has found the suite's daemon, and its feed's REQ, which has not been answered. */
  private record Feeding(
      Peer peer, Link link, DatagramRawPair near, Handle target, Ends asked, long user) {
    static Feeding open(Trial trial) throws IOException {
      Peer peer = Peer.of(trial);
      if (!(peer.address().getAddress() instanceof Inet4Address)) {
        throw new Skip("a GID has no room for the port of a peer on IPv6");
      }
      DatagramRawPair near = DatagramRawPair.open(trial);
      NumberedClient client = near.pair().owner;
      // A plain connection makes the link, and skips the case if the daemon may not dial us.
      Ends first = new Ends(peer, 0);
      first.id =
          client.raw.pair().connect(peer.address(), first.ourPort).get(MixConnect.CONNECTION_ID);
      Link link = peer.answer(client.raw).complete();
      long user = first.expect(link, CmOp.REQ).get("msg.s_id");
      link.send(first.ours(CmOp.REJ_USER));

      Handle target = near.find(NumberedClient.gidOf(peer.address()), NUMBER);

      Frame request =
          link.take("REQ", each -> each.is(CmOp.REQ) && each.get("msg.dport") == 0)
              .expect("msg.s_id", user);
      byte[] data = Arrays.copyOf(request.getBytes("msg.p_data"), (int) request.get("msg.p_size"));
      int anyUser = McmNumbers.ANY_USER.get(ByteBuffer.wrap(request.getBytes("msg.p_data")));
      Expect.bytes(
          "the private data",
          feedOf(client.lid, client.gid).with("numbers.any_user", anyUser).bytes(),
          data);
      return new Feeding(peer, link, near, target, Ends.askedBy(peer, request), user);
    }

    void accept() {
      link.send(asked.ours(CmOp.REP));
      link.take("RTU", each -> each.is(CmOp.RTU));
    }

    /** A feed of the suite's, for that user. */
    Ends offer(long sender) {
      Ends ends = new Ends(peer, 0);
      link.send(
          ends.ours(CmOp.REQ, feedOf(LID, Span.pattern(2, 16)).bytes()).with("msg.s_id", sender));
      ends.expect(link, CmOp.REP);
      link.send(ends.ours(CmOp.RTU));
      return ends;
    }

    byte[] datagram(byte[] payload) {
      return FeedCases.datagram(NUMBER, near.pair().number, payload);
    }
  }
}
