package io.mpxyd.conformance.peer;

import static io.mpxyd.channel.ByteRing.FIRST_BYTES;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.conformance.link.Ends;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.link.Handshake;
import io.mpxyd.conformance.link.Link;
import io.mpxyd.conformance.link.Peer;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.RawStream;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.link.StreamFrame;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** Streams between daemons. */
final class StreamFrameCases {
  private StreamFrameCases() {}

  static void declare(Cases.Group cases) {
    cases.add("MCM-160", "a daemon without the feature gets no stream", StreamFrameCases::old);
    cases.add("MIX-162", "a local port is closed to peers", StreamFrameCases::local);
    cases.add("MIX-166 LINK-120", "bytes go as far as there is room", StreamFrameCases::sent);
    cases.add("MIX-166 LINK-121", "bytes land, and room is told", StreamFrameCases::received);
    cases.add("MIX-165 MIX-167", "both rings grow with bytes in them", StreamFrameCases::grown);
    cases.add("MIX-168", "a closed stream delivers after its session", StreamFrameCases::lingers);
    cases.add("LINK-123", "a stream goes on from what was placed", StreamFrameCases::resumed);
    fault(cases, "MIX-166", "a position past the ring", at -> at.stream.produce(FIRST_BYTES + 1));
    fault(cases, "MIX-166", "a ring that was never passed", at -> at.stream.produce(1L << 56));
    fault(cases, "LINK-122", "bytes past the room", at -> at.send(0, new byte[FIRST_BYTES + 1]));
    fault(cases, "LINK-122", "an answer for unsent bytes", at -> at.answer(1, 0));
    fault(
        cases,
        "LINK-122",
        "a byte after the end",
        at -> List.of(StreamFrame.END, 0).forEach(flags -> at.send(flags, new byte[1])));
  }

  private static void fault(Cases.Group cases, String rule, String what, Consumer<Flow> deed) {
    cases.add(
        rule,
        what + " ends the stream alone",
        trial -> {
          Flow flow = new Flow(trial);
          deed.accept(flow);
          flow.ends.expect(flow.link, CmOp.DREQ, Ends.ending(Cause.PROTOCOL_ERROR));
          flow.stream.expectEnded(Cause.PROTOCOL_ERROR);
          flow.link.expectService();
        });
  }

  private static void old(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    RawStream stream = RawStream.create(RawStream.client(trial), 0);
    stream.connect(peer.address(), 1);
    Link link = peer.answer(stream.client).complete();
    stream.expectEnded(Cause.NOT_SUPPORTED);
    Ends ends = new Ends(peer, stream.client.listen(1));
    ends.stream = true;
    link.send(ends.ours(CmOp.REQ));
    ends.expectRefusal(link, Cause.NOT_SUPPORTED);
  }

  private static void local(Trial trial) throws IOException {
    RawClient client = RawStream.client(trial);
    int port =
        (int) client.session.call(Message.of(MixOp.LISTEN, Mix.LISTEN_LOCALLY)).get(MixListen.SID);
    Peer peer = Peer.of(trial);
    Link link = peer.link();
    Ends ends = new Ends(peer, port);
    link.send(ends.ours(CmOp.REQ));
    ends.expectRefusal(link, Cause.NO_LISTENER);
    client.pair().connect(port);
    client.session.event(MixOp.CM_REQ);
  }

  private static void sent(Trial trial) throws IOException {
    Flow flow = new Flow(trial);
    RawStream stream = flow.stream;
    stream.write(Span.pattern(1, FIRST_BYTES));
    flow.expectBytes(Span.pattern(1, FIRST_BYTES));
    Expect.equal("released before the answer", 0, stream.out.released());
    flow.answer(FIRST_BYTES, 100);
    stream.client.session.await("released", () -> stream.out.released() == FIRST_BYTES);
    byte[] more = Span.pattern(2, 300);
    stream.write(more);
    stream.produce(stream.outRing.word(stream.written, true));
    flow.expectBytes(Arrays.copyOf(more, 100));
    flow.link.expectNo("bytes past the room", each -> each.is(LinkFrames.STREAM));
    flow.answer(FIRST_BYTES, 300);
    flow.expectLastBytes(Arrays.copyOfRange(more, 100, 300));
  }

  private static void received(Trial trial) throws IOException {
    Flow flow = new Flow(trial);
    for (int lap = 1; lap <= 3; lap++) {
      flow.send(0, Span.pattern(lap, FIRST_BYTES));
      flow.expectAnswer(lap * FIRST_BYTES, 0);
      flow.stream.expectBytes(Span.pattern(lap, FIRST_BYTES));
      flow.expectAnswer(lap * FIRST_BYTES, FIRST_BYTES);
    }
    flow.send(StreamFrame.END, new byte[0]);
    flow.stream.expectEndOfBytes();
    flow.expectAnswer(3 * FIRST_BYTES + 1, 0);
  }

  private static void grown(Trial trial) throws IOException {
    Flow flow = new Flow(trial);
    RawStream stream = flow.stream;
    flow.send(0, Span.pattern(1, FIRST_BYTES));
    int size = (int) stream.client.session.event(MixOp.STREAM_WANTS).get(MixStream.SIZE);
    Expect.that("the size that is wanted", ByteRing.isGrownSize(size), "a larger ring's", size);
    stream.inRing = stream.grow(MixStream.INBOUND, size);
    flow.expectAnswer(FIRST_BYTES, size - FIRST_BYTES);
    flow.send(0, Span.pattern(2, FIRST_BYTES));
    stream.expectBytes(Span.pattern(1, FIRST_BYTES));
    stream.expectBytes(Span.pattern(2, FIRST_BYTES));

    stream.write(Span.pattern(3, FIRST_BYTES));
    stream.moveTo(stream.grow(0, 2 * FIRST_BYTES), 0);
    stream.write(Span.pattern(4, FIRST_BYTES));
    flow.expectBytes(Span.pattern(3, FIRST_BYTES));
    flow.answer(0, 2 * FIRST_BYTES);
    flow.expectBytes(Span.pattern(4, FIRST_BYTES));
  }

  private static void lingers(Trial trial) throws IOException {
    Flow flow = new Flow(trial);
    flow.stream.write(Span.pattern(1, FIRST_BYTES));
    flow.expectBytes(Span.pattern(1, FIRST_BYTES));
    flow.answer(FIRST_BYTES, 0);
    flow.stream.client.session.await("released", () -> flow.stream.out.released() > 0);
    flow.stream.write(Span.pattern(2, 100));
    flow.stream.disconnect(60_000);
    flow.stream.client.session.roundTrip();
    flow.stream.client.session.close();
    flow.link.expectNo("a DREQ before the last byte", each -> each.is(CmOp.DREQ));
    flow.answer(FIRST_BYTES, 100);
    flow.expectLastBytes(Span.pattern(2, 100));
    flow.answer(FIRST_BYTES + 101, 0);
    flow.ends.expect(flow.link, CmOp.DREQ, Ends.ending(Cause.CLOSED));
  }

  private static void resumed(Trial trial) throws IOException {
    Flow flow = new Flow(trial);
    byte[] theirs = Span.pattern(1, 300);
    flow.stream.write(theirs);
    flow.expectBytes(theirs);
    flow.send(0, Span.pattern(2, 50));
    flow.link.roundTrip();
    flow.link.hush(true);
    flow.link.send(Arrays.copyOf(flow.frame(0).carrying(new byte[70]).bytes(), 60));
    flow.link.cut();

    flow.link = flow.dial();
    Frame resume = Frame.of(LinkFrames.RESUME).with("epoch", 1);
    flow.link.send(resume.copy().with("connection", flow.ends.theirNumber).with("placed", 200));
    flow.link
        .take("RESUME", each -> each.is(LinkFrames.RESUME))
        .expect(resume.with("connection", flow.ends.ourNumber).with("placed", 50));
    flow.expectBytes(Arrays.copyOfRange(theirs, 200, 300));
    flow.placed = 300;
    flow.send(0, Span.pattern(3, 70));
    flow.stream.expectBytes(Span.pattern(2, 50));
    flow.stream.expectBytes(Span.pattern(3, 70));
  }

  /** A stream that stands, between the suite's peer and a client of the daemon. */
  private static final class Flow {
    final RawStream stream;
    final Ends ends;
    Link link;
    long placed;
    private final Peer peer;

    Flow(Trial trial) throws IOException {
      peer = Peer.of(trial);
      link = dial();
      stream = RawStream.create(RawStream.client(trial), 0);
      ends = new Ends(peer, stream.client.listen(1));
      ends.stream = true;
      link.send(ends.ours(CmOp.REQ));
      stream.accept(stream.client.session.event(MixOp.CM_REQ));
      ends.expect(link, CmOp.REP);
      link.send(ends.ours(CmOp.RTU));
      stream.expectEstablished(MixOp.CM_RTU);
    }

    Link dial() throws IOException {
      Handshake handshake = peer.dial();
      handshake.ours.with("features", LinkHello.ALLOWS_CLEAR | LinkHello.CARRIES_STREAMS);
      return handshake.complete();
    }

    Frame frame(int flags) {
      return Frame.of(LinkFrames.STREAM)
          .with("flags", flags)
          .with("connection", ends.theirNumber)
          .with("placed", placed);
    }

    void send(int flags, byte[] bytes) {
      link.send(frame(flags).carrying(bytes));
    }

    void answer(long position, int room) {
      placed = position;
      link.send(frame(0).with("room", room));
    }

    void expectAnswer(int position, int leastRoom) {
      Frame seen = next();
      while (seen.get("placed") < position || seen.get("room") < leastRoom) {
        seen = next();
      }
      seen.expect("placed", position);
    }

    /** Returns the last frame. */
    Frame expectBytes(byte[] expected) {
      ByteArrayOutputStream seen = new ByteArrayOutputStream();
      Frame frame;
      do {
        frame = next();
        seen.writeBytes(frame.payload());
      } while (seen.size() < expected.length);
      Expect.bytes("the stream's bytes", expected, seen.toByteArray());
      return frame;
    }

    void expectLastBytes(byte[] expected) {
      if (!expectBytes(expected).has(StreamFrame.END)) {
        next().expect("length", 0).expect("flags", StreamFrame.END);
      }
    }

    private Frame next() {
      return link.take("STREAM", each -> each.is(LinkFrames.STREAM))
          .expect("connection", ends.ourNumber);
    }
  }
}
