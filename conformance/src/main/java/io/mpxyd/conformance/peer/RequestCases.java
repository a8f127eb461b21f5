package io.mpxyd.conformance.peer;

import static io.mpxyd.conformance.link.Segments.REMOTE;

import io.mpxyd.conformance.link.Connection;
import io.mpxyd.conformance.link.Frame;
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
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import java.io.IOException;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Each operation as WRs and WCs, whole and in segments, in both directions. */
final class RequestCases {
  private static final int IMMEDIATE = 0x91a2b3c4;
  private static final long OLD = 0x8172635445362718L;
  private static final long OPERAND = 0x9a8b7c6d5e4f3021L;
  private static final long WRAPPED_SUM = 0x1bfddfc1a3855739L;

  /** No one WR can hold it. */
  static final int HUGE = LinkFrames.MAX_SEGMENT_BYTES + 3;

  private static final List<String> NAMES =
      List.of("WRITE", "WRITE_WITH_IMM", "SEND", "SEND_WITH_IMM", "READ");

  private RequestCases() {}

  static void declare(Cases.Group cases) {
    for (int i = 0; i < NAMES.size(); i++) {
      int opcode = i;
      String name = NAMES.get(opcode);
      String further = opcode == Opcode.READ ? " MCM-32" : " MCM-31";
      cases.add(
          "MCM-29 LINK-12" + further,
          "the daemon sends a " + name + ", also an empty one",
          trial -> sends(trial, opcode, 300, 0));
      cases.add(
          "MCM-30" + further,
          "the daemon takes a " + name + ", also an empty one",
          trial -> takes(trial, opcode));
      cases.add(
          "MCM-30" + further,
          "the daemon takes a " + name + " in segments of odd sizes",
          trial -> takesSegments(trial, opcode));
    }
    cases.add(
        "MCM-29",
        "the daemon cuts a SEND_WITH_IMM of over 8 MiB",
        trial -> sends(trial, Opcode.SEND_WITH_IMM, HUGE));
    cases.add(
        "MCM-29 MCM-32",
        "the daemon cuts a READ of over 8 MiB",
        trial -> sends(trial, Opcode.READ, HUGE));
    cases.add("MCM-30", "the daemon takes a WR of 8 MiB", RequestCases::largest);
    cases.add("MCM-31", "a WR is not answered before its last byte", RequestCases::lastByte);
    cases.add(
        "MCM-31",
        "a request completes only when it is answered, and one WC answers many",
        RequestCases::cumulative);
    cases.add("MCM-33", "only READs follow a READ until it is answered", RequestCases::afterRead);
    cases.add(
        "MCM-34",
        "the daemon applies and answers a FETCH_AND_ADD",
        trial -> takesAtomic(trial, word -> Work.fetchAndAdd(word, OPERAND), WRAPPED_SUM));
    cases.add(
        "MCM-34",
        "the daemon applies and answers a COMPARE_AND_SWAP that matches",
        trial -> takesAtomic(trial, word -> Work.compareAndSwap(word, OLD, OPERAND), OPERAND));
    cases.add(
        "MCM-34",
        "the daemon answers a COMPARE_AND_SWAP that does not match",
        trial -> takesAtomic(trial, word -> Work.compareAndSwap(word, OPERAND, 1), OLD));
    cases.add(
        "MCM-29 MCM-34",
        "the daemon sends a FETCH_AND_ADD, and reports its result",
        trial -> sendsAtomic(trial, Work.fetchAndAdd(REMOTE, OPERAND)));
    cases.add(
        "MCM-29 MCM-34",
        "the daemon sends a COMPARE_AND_SWAP, and reports its result",
        trial -> sendsAtomic(trial, Work.compareAndSwap(REMOTE, OPERAND, ~OPERAND)));
    declareMalformed(cases);
    declareWrongAnswers(cases);
  }

  private static void declareMalformed(Cases.Group cases) {
    malformed(
        cases, "a request that begins without FIRST", false, write -> Segments.of(write, 10, 20));
    malformed(
        cases,
        "a first segment as long as its total, without LAST",
        false,
        write -> Segments.of(write, 0, 10).with("total", 10));
    malformed(
        cases,
        "a total over 1 GiB",
        false,
        write -> Segments.of(write, 0, 10).with("total", Limits.MAX_MESSAGE_BYTES + 1L));
    malformed(
        cases,
        "a total with its top bit set",
        false,
        write -> Segments.of(write, 0, 10).with("total", 1L << 31));
    malformed(
        cases,
        "an atomic with a length",
        false,
        write -> Segments.whole(Work.fetchAndAdd(write.remote(), 1)).with("length", 8));
    malformed(cases, "a second FIRST", true, Segments::whole);
    malformed(cases, "an empty middle segment", true, write -> Segments.of(write, 10, 0));
    malformed(
        cases,
        "a segment with another opcode",
        true,
        write -> Segments.of(write, 10, 20).with("opcode", Opcode.SEND));
    malformed(
        cases,
        "a LAST that falls short of the total",
        true,
        write -> Segments.of(write, 10, 20).carrying(Span.pattern(1, 19)));
    malformed(
        cases,
        "a LAST that passes the total",
        true,
        write -> Segments.of(write, 10, 20).carrying(Span.pattern(1, 21)));
    malformed(
        cases,
        "a final segment without LAST",
        true,
        write -> Segments.of(write, 10, 20).with("flags", 0));
  }

  private static void declareWrongAnswers(Cases.Group cases) {
    wrongAnswer(cases, "a READ acknowledged without data", Opcode.READ, Frame.wc(0));
    wrongAnswer(
        cases,
        "a READ answered with too few bytes",
        Opcode.READ,
        Frame.wc(Wc.DATA).carrying(new byte[0]));
    wrongAnswer(
        cases,
        "a READ answered with too many bytes",
        Opcode.READ,
        Frame.wc(Wc.DATA).carrying(Span.pattern(1, 2)));
    wrongAnswer(cases, "a READ answered with a value", Opcode.READ, Frame.wc(Wc.VALUE));
    wrongAnswer(cases, "an atomic acknowledged without a value", Opcode.FETCH_AND_ADD, Frame.wc(0));
    wrongAnswer(
        cases, "a WRITE answered with data", Opcode.WRITE, Frame.wc(Wc.DATA).carrying(new byte[1]));
  }

  private static Work work(int opcode, Handle remote, Span span) {
    Work work = Work.of(opcode, remote, span);
    return Opcode.hasImmediate(opcode) ? work.withImmediate(IMMEDIATE) : work;
  }

  static long valueOf(Span word) {
    return word.view().order(ByteOrder.nativeOrder()).getLong(0);
  }

  private static void sends(Trial trial, int opcode, int... sizes) throws IOException {
    Connection c = Connection.toListener(trial);
    c.ends.ourWrEnd = 0xffff;
    c.establish();
    for (int size : sizes) {
      Span span = c.data(size);
      if (opcode == Opcode.READ) {
        byte[] remote = Span.pattern(-1, size);
        Posted read = c.pair.post(Work.read(REMOTE, span));
        c.in.answerRead(c.in.expect(read.work()), remote);
        c.pair.expectSuccess(read);
        span.expect("the bytes read", remote);
      } else {
        c.expectTransmission(work(opcode, REMOTE, span));
      }
    }
  }

  private static void takes(Trial trial, int opcode) throws IOException {
    Connection c = Connection.open(trial);
    deliver(c, opcode, 300);
    deliver(c, opcode, 0);
  }

  private static void takesSegments(Trial trial, int opcode) throws IOException {
    deliver(Connection.open(trial), opcode, 80_000, 1, 4095, 70_001, 2);
  }

  private static void largest(Trial trial) throws IOException {
    deliver(Connection.open(trial), Opcode.SEND, LinkFrames.MAX_SEGMENT_BYTES);
  }

  private static void deliver(Connection c, int opcode, int size, int... cuts) {
    Span source = c.data(size);
    if (Opcode.isSend(opcode)) {
      c.expectDelivery(work(opcode, REMOTE, source), cuts);
      return;
    }
    Span granted = c.data(size + 2);
    byte[] expected = granted.bytes();
    Work work =
        work(opcode, c.client.grant(granted, Mix.RIGHT_READ | Mix.RIGHT_WRITE).plus(1), source);
    if (opcode == Opcode.READ) {
      int from = 0;
      for (int i = 0; i <= cuts.length; i++) {
        int length = i < cuts.length ? cuts[i] : size - from;
        c.out.send(Segments.of(work, from, length));
        c.out.expectData(c.out.sent, granted.part(1 + from, length).bytes());
        from += length;
      }
      return;
    }
    if (opcode == Opcode.WRITE) {
      c.out.send(work, cuts);
      c.out.expectAnswered();
    } else {
      c.expectDelivery(work, cuts);
    }
    System.arraycopy(source.bytes(), 0, expected, 1, size);
    granted.expect("the target, and a byte on each side", expected);
  }

  private static void lastByte(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Work message = Work.send(c.data(10_000));
    Posted receive = c.postReceive(10_000);
    byte[] bytes = c.out.number(Segments.whole(message)).bytes();
    c.link.hush(true);
    c.link.send(Arrays.copyOf(bytes, bytes.length - 1));
    Peer.expectServed(trial);
    Expect.same("the client's completions", List.of(), c.pair.completions.untaken());
    // A WC that is already on its way would be cut off from its WR.
    c.cutAndRedial();
    c.resume(c.ourResume(1), c.theirResume(1).with("placed", 0).with("flags", 1));
    c.out.send(message);
    c.out.expectAnswered();
    c.expectReceipt(receive, message);
  }

  private static void cumulative(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    List<Posted> writes =
        Stream.generate(() -> c.pair.post(Work.write(REMOTE, c.data(1)))).limit(5).toList();
    writes.forEach(each -> c.in.expect(each.work()));
    c.expectNoCompletion();
    c.in.answer(Frame.wc(0), 3);
    writes.subList(0, 3).forEach(c.pair::expectSuccess);
    c.expectNoCompletion();
    c.in.answer();
    writes.subList(3, 5).forEach(c.pair::expectSuccess);
  }

  private static void afterRead(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Posted read = c.pair.post(Work.read(REMOTE, c.data(8)));
    Posted write = c.pair.post(Work.write(REMOTE, c.data(8)));
    List<Integer> lengths = c.in.expect(read.work());
    c.expectQuiet();
    c.in.answerRead(lengths, new byte[8]);
    c.in.expect(write.work());
    c.in.answer();
    c.pair.expectSuccess(read);
    c.pair.expectSuccess(write);
  }

  private static void takesAtomic(Trial trial, Function<Handle, Work> atomic, long after)
      throws IOException {
    Connection c = Connection.open(trial);
    Span word = c.client.allocate(8);
    word.view().order(ByteOrder.nativeOrder()).putLong(0, OLD);
    c.out.send(atomic.apply(c.client.grant(word, Mix.RIGHT_ATOMIC)));
    c.out.expectValue(1, OLD);
    Expect.equal("the word", after, valueOf(word));
  }

  private static void sendsAtomic(Trial trial, Work atomic) throws IOException {
    Connection c = Connection.open(trial);
    Posted posted = c.pair.post(atomic);
    c.in.expect(atomic);
    c.in.answer(Frame.wc(Wc.VALUE).with("value", OLD), 1);
    Expect.equal("the result", OLD, c.pair.expectSuccess(posted).value());
  }

  /** The request is a WRITE of 30 bytes, of which 10 have been placed if it has begun. */
  private static void malformed(
      Cases.Group cases, String what, boolean begun, Function<Work, Frame> wr) {
    cases.add(
        "MCM-30",
        what + " ends the connection",
        trial -> {
          Connection c = Connection.open(trial);
          Span target = c.client.allocate(64);
          Work write =
              Work.write(c.client.grant(target, Mix.RIGHT_WRITE | Mix.RIGHT_ATOMIC), c.data(30));
          if (begun) {
            c.out.send(Segments.of(write, 0, 10));
            c.out.expectAnswered();
          }
          byte[] before = target.bytes();
          c.out.send(wr.apply(write));
          c.expectEnd(Cause.PROTOCOL_ERROR, begun ? 1 : 0, begun);
          target.expect("the target", before);
        });
  }

  private static void wrongAnswer(Cases.Group cases, String what, int opcode, Frame wc) {
    cases.add(
        "MCM-28",
        what + " ends the connection",
        trial -> {
          Connection c = Connection.open(trial);
          Span local = c.client.allocate(2);
          Posted posted =
              c.pair.post(
                  Opcode.isAtomic(opcode)
                      ? Work.fetchAndAdd(REMOTE, 1)
                      : work(opcode, REMOTE, local.part(0, 1)));
          c.in.expect(posted.work());
          c.in.answer(wc.copy(), 1);
          c.expectProtocolError();
          c.pair.expectFailure(posted, WcStatus.FLUSHED);
          local.expectUntouched("the request's bytes, and the next");
        });
  }
}
