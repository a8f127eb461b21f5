package io.mpxyd.conformance.peer;

import static io.mpxyd.conformance.link.Segments.REMOTE;

import io.mpxyd.conformance.link.Connection;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mix.Mix;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Holds, rewinds and credits. */
final class ReceiveCases {
  private ReceiveCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "MCM-38",
        "a SEND that finds no receive is held, and asked for again",
        trial -> held(trial, false));
    cases.add(
        "MCM-38",
        "a WRITE_WITH_IMM that finds no receive writes nothing until it has one",
        trial -> held(trial, true));
    cases.add(
        "MCM-38",
        "WRs after a held one are skipped, also after the REWIND, and applied once",
        ReceiveCases::skipped);
    cases.add("MCM-38", "the WC tail of a skipped WR counts", ReceiveCases::skippedTail);
    cases.add(
        "MCM-39",
        "after HELD the daemon waits for REWIND, and sends again from the tail",
        trial -> sendsAgain(trial, true));
    cases.add(
        "MCM-39",
        "at a REWIND alone the daemon sends again from the tail",
        trial -> sendsAgain(trial, false));
    cases.add(
        "MCM-39", "a rewind can go back across the end of the ring", ReceiveCases::acrossTheEnd);
    cases.add(
        "MCM-40",
        "a WR that overtakes the RTU is skipped, and asked for again",
        ReceiveCases::beforeConfirmation);
    cases.add(
        "MCM-41",
        "with no credit the daemon still sends one SEND at a time",
        ReceiveCases::noCredit);
    cases.add("MCM-41", "SENDs beyond the credits are taken", ReceiveCases::beyondCredits);
    cases.add(
        "MCM-42",
        "a held direction holds up neither the other nor another connection",
        ReceiveCases::othersGoOn);
  }

  private static void held(Trial trial, boolean write) throws IOException {
    Connection c = Connection.open(trial);
    c.expectDelivery(Work.send(c.data(1)));
    Span source = c.data(30);
    Span target = c.client.allocate(30);
    Work work =
        write
            ? Work.write(c.client.grant(target, Mix.RIGHT_WRITE), source).withImmediate(7)
            : Work.send(source);
    c.out.send(work, 10);
    c.out.expectSignal(Wc.HELD, 1);
    c.expectQuiet();
    target.expectUntouched("the target");
    release(c, work);
    if (write) {
      target.expect("the target", source.bytes());
    }
  }

  /** Posts the receive that the held request needs, and sends that again. */
  static void release(Connection c, Work held) {
    Posted receive = c.postReceive(held.length());
    c.out.expectSignal(Wc.REWIND, c.out.answered);
    c.out.rewind();
    c.out.send(held);
    c.out.expectAnswered();
    c.expectReceipt(receive, held);
  }

  private static void skipped(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Span word = c.client.allocate(8);
    Work add = Work.fetchAndAdd(c.client.grant(word, Mix.RIGHT_ATOMIC), 1);
    Work message = Work.send(c.data(8));
    c.out.send(message);
    c.out.send(add);
    c.out.expectSignal(Wc.HELD, 0);
    Posted receive = c.postReceive(8);
    c.out.expectSignal(Wc.REWIND, 0);
    c.out.send(add);
    c.expectQuiet();
    Expect.equal("the word", 0, RequestCases.valueOf(word));
    c.out.rewind();
    List.of(message, add, add).forEach(c.out::send);
    c.out.expectValue(2, 0);
    c.out.expectValue(3, 1);
    c.expectReceipt(receive, message);
  }

  private static void skippedTail(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    c.ends.ourWcEnd = 1;
    c.establish().out.reportsTail = false;
    Work message = Work.send(c.data(8));
    c.out.send(message);
    c.out.expectSignal(Wc.HELD, 0);
    c.out.reportsTail = true;
    c.out.send(Work.write(REMOTE));
    c.link.roundTrip();
    release(c, message);
  }

  private static void sendsAgain(Trial trial, boolean heldFirst) throws IOException {
    Connection c = Connection.open(trial);
    List<Posted> posted =
        Stream.of(
                Work.write(REMOTE, c.data(1)), Work.send(c.data(1)), Work.write(REMOTE, c.data(1)))
            .map(c.pair::post)
            .toList();
    posted.forEach(each -> c.in.expect(each.work()));
    if (heldFirst) {
      c.in.signal(Wc.HELD, 1);
      c.pair.expectSuccess(posted.get(0));
      c.expectQuiet();
    }
    c.in.signal(Wc.REWIND, 1);
    posted.subList(1, 3).forEach(each -> c.in.expect(each.work()));
    c.in.answer();
    posted.subList(heldFirst ? 1 : 0, 3).forEach(c.pair::expectSuccess);
    c.expectNoCompletion();
  }

  private static void acrossTheEnd(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    c.ends.ourWrEnd = 3;
    c.establish();
    // Three WRs at a time, so that rewinds start at each slot in turn.
    for (int round = 0; round < 4; round++) {
      List<Posted> posted =
          Stream.of(
                  Work.send(c.data(1)),
                  Work.write(REMOTE, c.data(1)),
                  Work.write(REMOTE, c.data(1)))
              .map(c.pair::post)
              .toList();
      posted.forEach(each -> c.in.expect(each.work()));
      c.in.signal(Wc.REWIND, c.in.answered);
      posted.forEach(each -> c.in.expect(each.work()));
      c.in.answer();
      posted.forEach(c.pair::expectSuccess);
    }
  }

  private static void beforeConfirmation(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    Posted receive = c.postReceive(8);
    c.accept(c.request());
    Work message = Work.send(c.data(8));
    c.out.send(message);
    c.expectQuiet();
    c.expectNoCompletion();
    c.confirm().out.expectSignal(Wc.REWIND, 0);
    c.out.rewind();
    c.out.send(message);
    c.out.expectAnswered();
    c.expectReceipt(receive, message);
  }

  private static void noCredit(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.in.credits = 0;
    List<Posted> sends = Stream.generate(() -> c.pair.post(Work.send(c.data(1)))).limit(4).toList();
    for (Posted send : sends) {
      c.in.expect(send.work());
      c.in.answer();
      c.pair.expectSuccess(send);
    }
  }

  private static void beyondCredits(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Work message = Work.send(c.data(8));
    List<Posted> receives = Stream.generate(() -> c.postReceive(8)).limit(10).toList();
    receives.forEach(each -> c.out.send(message));
    c.out.expectAnswered();
    receives.forEach(each -> c.expectReceipt(each, message));
  }

  private static void othersGoOn(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Work message = Work.send(c.data(8));
    c.out.send(message);
    c.out.expectSignal(Wc.HELD, 0);
    c.expectTransmission(Work.send(c.data(8)));
    c.sibling().establish().expectWorking();
    release(c, message);
  }
}
