package io.mpxyd.conformance.peer;

import io.mpxyd.conformance.link.Connection;
import io.mpxyd.conformance.link.Ends;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.link.Link;
import io.mpxyd.conformance.link.Peer;
import io.mpxyd.conformance.link.Segments;
import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.link.FrameLayouts;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mix.Mix;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Where frames begin and end, echoes, and the errors that end a link. */
final class FrameCases {
  private static final int TOO_LONG = LinkFrames.MAX_SEGMENT_BYTES + 1;
  private static final int WHOLE = LinkFrames.FIRST | LinkFrames.LAST;
  private static final long NO_CONNECTION = 0xfffffff0L;

  private FrameCases() {}

  static void declare(Cases.Group alone, Cases.Group withClient) {
    alone.add(
        "LINK-12 LINK-19", "the first frame is a JOIN with a session and rails", FrameCases::join);
    alone.add("LINK-12", "the unused bytes of a prefix are ignored", FrameCases::unusedPrefix);
    withClient.add(
        "LINK-12",
        "the unused flags of a WR and a WC, and the unused byte of a WC, are ignored",
        FrameCases::unusedBits);
    alone.add("LINK-13", "a frame can come byte by byte", FrameCases::byteByByte);
    alone.add("LINK-13", "a thousand frames can come in one write", FrameCases::oneWrite);
    withClient.add(
        "LINK-13", "a WR and its payload can be cut at any byte", FrameCases::cutAnywhere);
    alone.add(
        "LINK-14",
        "WRs of every form for an unknown connection are passed over",
        FrameCases::unknownWrs);
    alone.add(
        "LINK-14",
        "WCs of every form for an unknown connection are passed over",
        trial ->
            passesOver(
                trial,
                List.of(
                    Frame.wc(0),
                    Frame.wc(Wc.HELD),
                    Frame.wc(Wc.DATA).carrying(decoy(99)),
                    Frame.wc(Wc.VALUE).with("value", -1))));
    alone.add(
        "LINK-14",
        "TAIL and RESUME for an unknown connection are passed over",
        trial ->
            passesOver(
                trial,
                List.of(Frame.of(LinkFrames.TAIL), Frame.of(LinkFrames.RESUME).with("epoch", 1))));
    alone.add(
        "LINK-14",
        "a payload of 8 MiB for an unknown connection is passed over",
        trial ->
            passesOver(
                trial,
                List.of(
                    Frame.wr(WHOLE, Opcode.SEND).carrying(decoy(LinkFrames.MAX_SEGMENT_BYTES)))));
    withClient.add(
        "LINK-15", "the daemon reads on while its own frames are not read", FrameCases::unread);
    alone.add(
        "LINK-16", "PING is answered with its token", trial -> Peer.of(trial).link().roundTrip());
    alone.add("LINK-34", "PAD is passed over, and answered if it asks", FrameCases::padding);
    alone.add("LINK-16", "the last of many PINGs is answered", FrameCases::manyPings);
    error(alone, "a frame of type 0", Frame.of(LinkFrames.TAIL).with("type", 0));
    error(alone, "a frame of type 200", Frame.of(LinkFrames.TAIL).with("type", 200));
    error(alone, "a WR with opcode 7", Frame.wr(WHOLE, Opcode.RECEIVE));
    error(alone, "a WR over 8 MiB", Frame.wr(WHOLE, Opcode.SEND).with("length", TOO_LONG));
    error(
        alone,
        "a WR whose length has its top bit set",
        Frame.wr(WHOLE, Opcode.READ).with("length", 1L << 31));
    error(alone, "a WC over 8 MiB", Frame.wc(Wc.DATA).with("length", TOO_LONG));
    error(alone, "a JOIN with no rail", Frame.of(LinkFrames.JOIN).with("session", 1));
    error(
        alone, "a JOIN with 9 rails", Frame.of(LinkFrames.JOIN).with("session", 1).with("slot", 9));
    withClient.add(
        "LINK-17",
        "an error ends that peer's connections, and no other's",
        FrameCases::errorEndsConnections);
  }

  private static void join(Trial trial) throws IOException {
    Frame join = Peer.of(trial).link().theirJoin();
    int rails = (int) join.get("slot");
    Expect.that(
        "JOIN",
        rails >= 1
            && rails <= Limits.MAX_RAILS
            && join.get("session") > 0
            && join.get("rails.port") != 0,
        "1 to 8 rails with ports, and a session from 1 to 2^63 - 1",
        join);
    byte[] bytes = join.expect("flags", 0).expect("connection", 0).bytes();
    int used = bytes.length - (Limits.MAX_RAILS - rails) * FrameLayouts.RAIL.size();
    Expect.bytes("JOIN", Arrays.copyOf(Arrays.copyOf(bytes, used), bytes.length), bytes);
  }

  private static void unusedPrefix(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    Link link = peer.link();
    Ends ends = new Ends(peer, 0);
    link.hush(true);
    Frame ping = link.ping();
    for (Frame frame : List.of(ping, ends.ours(CmOp.REQ))) {
      link.send(frame.with("flags", -1).with("slot", -1).with("connection", -1));
    }
    ends.expectRefusal(link, Cause.NO_LISTENER);
    link.await("PONG", () -> link.lastPong() == ping.get("token"));
  }

  private static void unusedBits(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Work message = Work.send(c.data(9));
    Posted receive = c.postReceive(9);
    Posted posted = c.pair.post(message);
    c.in.expect(message);
    byte[] wr = c.out.number(Segments.whole(message)).bytes();
    byte[] wc = c.in.number(Frame.wc(0), 1).bytes();
    wr[0] |= (byte) 0xe0;
    wc[0] |= (byte) 0xe0;
    wc[9] = -1;
    c.link.send(wr);
    c.link.send(wc);
    c.expectReceipt(receive, message);
    c.pair.expectSuccess(posted);
  }

  private static void byteByByte(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    Link link = peer.link();
    Link other = Peer.of(trial).link();
    Ends ends = new Ends(peer, 0);
    link.hush(true);
    byte[] request = ends.ours(CmOp.REQ).bytes();
    for (int i = 0; i < request.length; i++) {
      link.send(new byte[] {request[i]});
      if (i < 20) {
        other.roundTrip(); // Gives the daemon time to read that byte alone.
      }
    }
    ends.expectRefusal(link, Cause.NO_LISTENER);
  }

  private static void oneWrite(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    Link link = peer.link();
    Ends ends = new Ends(peer, 0);
    ends.theirNumber = NO_CONNECTION;
    byte[] request = ends.ours(CmOp.DREQ).bytes();
    int count = 1000;
    ByteBuffer all = ByteBuffer.allocate(count * request.length);
    IntStream.range(0, count).forEach(i -> all.put(request));
    link.send(all.array());
    Frame reply = ends.expect(link, CmOp.DREP);
    IntStream.range(1, count).forEach(i -> link.next("DREP").expect(reply));
    link.expectOnlyService();
  }

  private static void cutAnywhere(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Span target = c.client.allocate(4);
    Handle handle = c.client.grant(target, Mix.RIGHT_WRITE);
    int size = Segments.whole(Work.write(handle, target).withImmediate(0)).bytes().length;
    for (int cut = 1; cut < size; cut++) {
      Span source = c.data(target.length());
      Work write = Work.write(handle, source).withImmediate(cut);
      Posted receive = c.postReceive(1);
      byte[] bytes = c.out.number(Segments.whole(write)).bytes();
      c.link.hush(true);
      c.link.send(Arrays.copyOf(bytes, cut));
      c.client.session.roundTrip();
      c.link.send(Arrays.copyOfRange(bytes, cut, size));
      c.link.hush(false);
      c.out.expectAnswered();
      c.expectReceipt(receive, write);
      target.expect("the target", source.bytes());
    }
  }

  private static void unknownWrs(Trial trial) throws IOException {
    List<Frame> wrs = new ArrayList<>();
    for (int opcode = 0; Opcode.isOutbound(opcode); opcode++) {
      for (int flags = 0; flags <= WHOLE; flags++) {
        Frame wr = Frame.wr(flags, opcode).with("length", 33);
        wrs.add(Opcode.carriesData(opcode) ? wr.carrying(decoy(33)) : wr);
      }
    }
    passesOver(trial, wrs);
  }

  /** A reader that took any of it for a frame would find an unknown type. */
  private static byte[] decoy(int size) {
    byte[] bytes = new byte[size];
    Arrays.fill(bytes, (byte) 0xee);
    return bytes;
  }

  private static void passesOver(Trial trial, List<Frame> frames) throws IOException {
    Link link = Peer.of(trial).link();
    for (Frame frame : frames) {
      link.send(frame.with("connection", NO_CONNECTION));
      link.roundTrip();
    }
    link.expectOnlyService();
  }

  private static void unread(Trial trial) throws IOException {
    Connection reads = Connection.open(trial);
    Connection other = reads.sibling().establish();
    Span source = reads.data(1 << 20);
    Work read = Work.read(reads.client.grant(source, Mix.RIGHT_READ), source);
    Runnable readAgain = reads.link.stopReading();
    // More than the sockets hold.
    int count = Math.min(24, reads.ends.theirWrEnd);
    IntStream.range(0, count).forEach(i -> reads.out.send(read));
    for (int i = 0; i < Math.min(20, other.ends.theirWrEnd); i++) {
      Work message = Work.send(other.data(100));
      Posted receive = other.postReceive(100);
      other.out.send(message);
      other.expectReceipt(receive, message);
    }
    readAgain.run();
    IntStream.rangeClosed(1, count).forEach(wr -> reads.out.expectData(wr, source.bytes()));
    other.out.expectAnswered();
  }

  private static void padding(Trial trial) throws IOException {
    Link link = Peer.of(trial).link();
    link.send(Frame.pad(0, decoy(0xffff)));
    link.expectOnlyService();
    link.send(Frame.pad(LinkFrames.PAD_BACK, decoy(99)));
    Frame answer = link.next("PAD");
    answer.expect(Frame.pad(0, new byte[answer.payload().length]));
    link.expectOnlyService();
  }

  private static void manyPings(Trial trial) throws IOException {
    Link link = Peer.of(trial).link();
    link.hush(true);
    List<Frame> pings = Stream.generate(link::ping).limit(500).toList();
    pings.forEach(link::send);
    link.await("the last PONG", () -> link.lastPong() == pings.get(pings.size() - 1).get("token"));
  }

  private static void error(Cases.Group cases, String what, Frame frame) {
    cases.add(
        "LINK-17",
        what + " is answered with BYE",
        trial -> {
          expectBye(Peer.of(trial).link(), frame);
          Peer.expectServed(trial);
        });
  }

  private static void expectBye(Link link, Frame error) {
    link.send(error);
    link.next("BYE").expect(Frame.of(LinkFrames.BYE).with("slot", Cause.PROTOCOL_ERROR.code));
    link.expectClosed();
  }

  private static void errorEndsConnections(Trial trial) throws IOException {
    Connection first = Connection.open(trial);
    Connection second = first.sibling().establish();
    Connection bystander = Connection.open(trial);
    expectBye(first.link, Frame.of(LinkFrames.TAIL).with("type", 200));
    first.pair.expectEnded(Cause.PROTOCOL_ERROR);
    second.pair.expectEnded(Cause.PROTOCOL_ERROR);
    bystander.expectWorking();
  }
}
