package io.mpxyd.conformance.peer;

import static io.mpxyd.conformance.link.Segments.REMOTE;

import io.mpxyd.conformance.link.Connection;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.link.Segments;
import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A connection across the cut of its link. */
final class ResumeCases {
  private static final int PARTIAL = 1;
  private static final int HELD = 2;

  private ResumeCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "LINK-22 LINK-26",
        "the requester dials again, and resumes with a new epoch each time",
        ResumeCases::redials);
    cases.add(
        "LINK-26",
        "the requester sends nothing until its RESUME is answered",
        ResumeCases::waitsForAnswer);
    cases.add(
        "LINK-19 LINK-22 LINK-27 LINK-29",
        "the acceptor keeps its session, and answers RESUME with its progress",
        ResumeCases::answers);
    cases.add("LINK-27", "a repeated or earlier epoch is ignored", ResumeCases::staleEpoch);
    cases.add("LINK-27", "epochs wrap at 2^32", ResumeCases::epochWraps);
    cases.add(
        "LINK-29",
        "progress counts the placed segments of a request, and not a cut one",
        ResumeCases::cutSegment);
    cases.add("LINK-29", "progress says that a receive is awaited", ResumeCases::awaitedReceive);
    cases.add(
        "LINK-29 LINK-30",
        "a READ whose answer was cut counts as unanswered, and is not sent again",
        ResumeCases::cutAnswer);
    cases.add(
        "LINK-30", "WRs that were not placed are sent again, and no others", ResumeCases::lostWrs);
    cases.add("LINK-30", "a long request goes on after its placed bytes", ResumeCases::goesOn);
    cases.add(
        "LINK-30",
        "after a RESUME with HELD the daemon waits for REWIND",
        ResumeCases::resumesHeld);
    cases.add(
        "LINK-31",
        "a lost acknowledgement is sent again, from WC slot 1",
        ResumeCases::lostAcknowledgement);
    cases.add(
        "LINK-31",
        "an atomic's lost result is sent again, and it is applied once",
        ResumeCases::lostValue);
    cases.add(
        "LINK-31", "a READ whose answer was lost is read again", trial -> lostData(trial, false));
    cases.add(
        "LINK-31", "a READ whose answer was lost is checked again", trial -> lostData(trial, true));
    cases.add("LINK-31", "a lost refusal is sent again", ResumeCases::lostRefusal);
    absurd(cases, "more WRs placed than were sent", "placed", 2);
    absurd(cases, "fewer WRs placed than were answered", "placed", 0);
    absurd(cases, "bytes of a request that was never begun", "placed_bytes", 5);
    absurd(cases, "more WRs answered than were", "answered", 2);
  }

  private static void redials(Trial trial) throws IOException {
    Connection c = Connection.fromClient(trial).establish();
    for (int epoch = 1; epoch <= 3; epoch++) {
      c.expectWorking();
      c.link.cut();
      c.link = c.peer.answer(c.client).complete();
      c.resume(epoch);
    }
    c.expectWorking();
  }

  private static void waitsForAnswer(Trial trial) throws IOException {
    Connection c = Connection.fromClient(trial).establish();
    c.link.cut();
    Posted send = c.pair.post(Work.send(c.data(8)));
    c.link = c.peer.answer(c.client).complete();
    c.link.send(c.ourResume(2));
    c.resume(1);
    c.in.expect(send.work());
    c.in.answer();
    c.pair.expectSuccess(send);
  }

  private static void answers(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    long session = c.link.theirJoin().get("session");
    for (int epoch = 1; epoch <= 3; epoch++) {
      c.expectWorking();
      c.expectDelivery(Work.send(c.data(20)), 10);
      c.cutAndRedial();
      c.link.theirJoin().expect("session", session);
      c.resume(epoch);
    }
    c.expectWorking();
  }

  private static void staleEpoch(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.cutAndRedial();
    List<Frame> stale = List.of(c.ourResume(2), c.ourResume(1));
    c.resume(2);
    c.expectWorking();
    stale.forEach(c.link::send);
    c.expectQuiet();
    c.expectWorking();
  }

  private static void epochWraps(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    for (long epoch : List.of(0x7fffffffL, 0xfffffffeL, 3L)) {
      c.cutAndRedial();
      c.resume(epoch);
      c.expectWorking();
    }
  }

  /** Sends all but the last byte of a frame, and replaces the link. */
  private static void cutInside(Connection c, Frame frame) throws IOException {
    byte[] bytes = frame.bytes();
    c.link.hush(true);
    c.link.send(Arrays.copyOf(bytes, bytes.length - 1));
    c.cutAndRedial();
  }

  private static void cutSegment(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Work message = Work.send(c.data(30));
    Posted receive = c.postReceive(30);
    c.out.send(Segments.of(message, 0, 10));
    c.out.expectAnswered();
    cutInside(c, c.out.number(Segments.of(message, 10, 20)));
    c.resume(
        c.ourResume(1),
        c.theirResume(1).with("placed", 1).with("placed_bytes", 10).with("flags", PARTIAL));
    c.out.send(Segments.of(message, 10, 5));
    c.out.send(Segments.of(message, 15, 15));
    c.out.expectAnswered();
    c.expectReceipt(receive, message);
  }

  private static void awaitedReceive(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Work message = Work.send(c.data(8));
    c.out.send(message);
    c.cutAndRedial();
    c.resume(c.ourResume(1), c.theirResume(1).with("placed", 0).with("flags", HELD));
    ReceiveCases.release(c, message);
  }

  private static void cutAnswer(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Span target = c.client.allocate(1);
    Posted read = c.pair.post(Work.read(REMOTE, target));
    List<Integer> lengths = c.in.expect(read.work());
    cutInside(c, c.in.number(Frame.wc(Wc.DATA).carrying(new byte[] {1}), 1));
    c.resume(c.ourResume(1), c.theirResume(1).with("answered", 0));
    c.expectQuiet();
    c.in.answerRead(lengths, new byte[] {2});
    c.pair.expectSuccess(read);
    target.expect("the bytes read", new byte[] {2});
  }

  private static void lostWrs(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    List<Posted> writes =
        Stream.generate(() -> c.pair.post(Work.write(REMOTE, c.data(1)))).limit(4).toList();
    writes.forEach(each -> c.in.expect(each.work()));
    c.in.answer(Frame.wc(0), 1);
    c.cutAndRedial();
    c.resume(c.ourResume(1).with("placed", 2), c.theirResume(1));
    writes.subList(2, 4).forEach(each -> c.in.expect(each.work()));
    c.in.answer();
    writes.forEach(c.pair::expectSuccess);
    c.expectNoCompletion();
  }

  private static void goesOn(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Posted write = c.pair.post(Work.write(REMOTE, c.data(RequestCases.HUGE)));
    int placedBytes = c.in.expectSegment(write.work(), 0);
    c.cutAndRedial();
    c.resume(
        c.ourResume(1).with("placed_bytes", placedBytes).with("flags", PARTIAL), c.theirResume(1));
    c.in.expectFrom(write.work(), placedBytes);
    c.in.answer();
    c.pair.expectSuccess(write);
  }

  private static void resumesHeld(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Posted send = c.pair.post(Work.send(c.data(8)));
    c.in.expect(send.work());
    c.cutAndRedial();
    c.resume(c.ourResume(1).with("placed", 0).with("flags", HELD), c.theirResume(1));
    c.expectQuiet();
    c.in.signal(Wc.REWIND, 0);
    c.in.expect(send.work());
    c.in.answer();
    c.pair.expectSuccess(send);
  }

  /** Resumes as one who has had no answer after so many. */
  private static void loseAnswers(Connection c, long answered) throws IOException {
    c.cutAndRedial();
    c.resume(c.ourResume(1).with("answered", answered), c.theirResume(1));
  }

  private static void lostAcknowledgement(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.expectDelivery(Work.send(c.data(8)));
    c.expectDelivery(Work.send(c.data(8)));
    loseAnswers(c, 1);
    c.out.expectAnswered();
    c.expectNoCompletion();
    c.expectWorking();
  }

  private static void lostValue(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.out.reportsTail = false;
    Span word = c.client.allocate(8);
    Work add = Work.fetchAndAdd(c.client.grant(word, Mix.RIGHT_ATOMIC), 5);
    for (int wr = 1; wr <= 3; wr++) {
      c.out.send(add);
      c.out.expectValue(wr, 5L * (wr - 1));
    }
    loseAnswers(c, 1);
    c.out.expectValue(2, 5);
    c.out.expectValue(3, 10);
    Expect.equal("the word", 15, RequestCases.valueOf(word));
  }

  private static void lostData(Trial trial, boolean closed) throws IOException {
    Connection c = Connection.open(trial);
    Span source = c.data(100);
    Handle handle = c.client.grant(source, Mix.RIGHT_READ);
    c.out.send(Work.read(handle, source));
    c.out.expectData(1, source.bytes());
    if (closed) {
      c.client.session.call(Message.of(MixOp.GRANT_CLOSE, handle.key()));
      loseAnswers(c, 0);
      c.out.expectRefusal(WcStatus.REMOTE_ACCESS, 0, false);
    } else {
      source.fill(-1);
      loseAnswers(c, 0);
      c.out.expectData(1, source.bytes());
    }
  }

  private static void lostRefusal(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.out.send(Work.write(REMOTE, c.data(8)));
    c.out.expectRefusal(WcStatus.REMOTE_ACCESS, 0, false);
    c.out.rewind();
    loseAnswers(c, 0);
    c.out.expectRefusal(WcStatus.REMOTE_ACCESS, 0, false);
  }

  private static void absurd(Cases.Group cases, String what, String field, int value) {
    cases.add(
        "LINK-32",
        "a RESUME with " + what + " ends the connection",
        trial -> {
          Connection c = Connection.open(trial);
          c.expectDelivery(Work.send(c.data(1)));
          c.expectTransmission(Work.send(c.data(1)));
          c.cutAndRedial();
          c.link.send(c.ourResume(1).with(field, value));
          c.expectEnd(Cause.PROTOCOL_ERROR, 1, false);
        });
  }
}
