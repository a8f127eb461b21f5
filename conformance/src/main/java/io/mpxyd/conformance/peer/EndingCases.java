package io.mpxyd.conformance.peer;

import static io.mpxyd.conformance.link.Segments.REMOTE;

import io.mpxyd.conformance.link.Connection;
import io.mpxyd.conformance.link.Ends;
import io.mpxyd.conformance.link.Segments;
import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** DREQ and DREP, and what becomes of the requests that they overtake. */
final class EndingCases {
  private static final int LONG_MS = 60_000;

  private EndingCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "MCM-18", "a DREQ gets a DREP, and each cause reaches the client", EndingCases::everyCause);
    cases.add(
        "MCM-18",
        "a DREQ without a cause counts as CLOSED",
        trial -> endsWith(trial, new byte[0], Cause.CLOSED));
    cases.add(
        "MCM-14 MCM-18",
        "a DREQ with an unknown cause counts as ABORTED",
        trial -> endsWith(trial, Ends.ending(200, 0, false), Cause.ABORTED));
    cases.add(
        "MCM-18", "a repeated DREQ gets another DREP, and no second event", EndingCases::repeated);
    cases.add("MCM-18", "a DREQ that crosses the daemon's own gets a DREP", EndingCases::crossing);
    cases.add("MCM-16", "a lost DREQ is sent again", EndingCases::lost);
    cases.add("MCM-19", "an abort tells how many WRs were placed", EndingCases::abort);
    cases.add(
        "MCM-19", "an abort in the middle of a request says partial", EndingCases::abortMidway);
    cases.add("MCM-19", "an abort before the RTU sends a DREQ", EndingCases::abortEarly);
    cases.add("MCM-19", "the end of a session sends CLIENT_GONE", EndingCases::clientGone);
    cases.add(
        "MCM-19 LINK-14",
        "a WR after the DREQ is neither placed nor answered",
        EndingCases::lateWr);
    cases.add(
        "MCM-20",
        "a DREQ's count completes what was placed, and the rest is flushed",
        trial -> count(trial, 1, false, 1, 0));
    cases.add(
        "MCM-20",
        "with partial, the next request may have taken effect",
        trial -> count(trial, 1, true, 1, 1));
    cases.add(
        "MCM-20",
        "a count beyond what was sent completes nothing",
        trial -> count(trial, 4, false, 0, 3));
    cases.add(
        "MCM-20",
        "a DREQ's count does not complete an atomic, or what follows it",
        EndingCases::countedAtomic);
    cases.add(
        "MCM-21",
        "an orderly close waits for its requests to be answered",
        EndingCases::closeAfterAnswers);
    cases.add(
        "MCM-21",
        "an orderly close waits for the tail to pass a result",
        EndingCases::closeAfterTail);
  }

  private static void everyCause(Trial trial) throws IOException {
    Connection first = Connection.open(trial);
    for (Cause cause : Cause.values()) {
      first.sibling().establish().end(cause, 0, false);
    }
    first.expectWorking();
  }

  private static void endsWith(Trial trial, byte[] ending, Cause cause) throws IOException {
    Connection c = Connection.open(trial);
    c.send(CmOp.DREQ, ending);
    c.expect(CmOp.DREP);
    c.pair.expectEnded(cause);
  }

  private static void repeated(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.end(Cause.CLOSED, 0, false);
    expectOnlyReply(c);
  }

  private static void crossing(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.pair.disconnect(0);
    c.expectEnd(Cause.ABORTED, 0, false);
    expectOnlyReply(c);
  }

  private static void expectOnlyReply(Connection c) {
    c.send(CmOp.DREQ, Ends.ending(Cause.CLOSED));
    c.expect(CmOp.DREP);
    c.client.session.expectNoEvent(MixOp.ENDED);
    c.pair.expectNoMore();
    c.link.expectOnlyService();
  }

  private static void lost(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.pair.disconnect(LONG_MS);
    c.link.expectAgain(c.expectEnd(Cause.CLOSED, 0, false));
    c.send(CmOp.DREP);
    c.link.expectOnlyService();
  }

  private static void abort(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.expectDelivery(Work.send(c.data(30)), 10, 10);
    c.pair.disconnect(0);
    c.expectEnd(Cause.ABORTED, 3, false);
  }

  private static void abortMidway(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Posted receive = c.postReceive(30);
    c.out.send(Segments.of(Work.send(c.data(30)), 0, 10));
    c.out.expectAnswered();
    c.pair.disconnect(0);
    c.expectEnd(Cause.ABORTED, 1, true);
    expectFailure(c, receive, WcStatus.FLUSHED, true);
  }

  private static void abortEarly(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    c.accept(c.request());
    c.pair.disconnect(0);
    c.expectEnd(Cause.ABORTED, 0, false);
  }

  private static void clientGone(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.expectWorking();
    c.client.session.close();
    c.expect(CmOp.DREQ, Ends.ending(Cause.CLIENT_GONE.code, 1, false));
    c.link.expectService();
  }

  private static void lateWr(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Span target = c.client.allocate(8);
    Handle handle = c.client.grant(target, Mix.RIGHT_WRITE);
    c.pair.disconnect(0);
    c.expectEnd(Cause.ABORTED, 0, false);
    c.out.send(Work.write(handle, c.data(8)));
    c.expectQuiet();
    target.expectUntouched("the grant");
  }

  /** Of three WRITEs, so many succeed, and so many after those are marked. */
  private static void count(Trial trial, int placed, boolean partial, int succeeded, int marked)
      throws IOException {
    Connection c = Connection.open(trial);
    List<Posted> writes =
        Stream.generate(() -> c.pair.post(Work.write(REMOTE, c.data(1)))).limit(3).toList();
    writes.forEach(each -> c.in.expect(each.work()));
    c.end(Cause.ABORTED, placed, partial);
    writes.subList(0, succeeded).forEach(c.pair::expectSuccess);
    for (int i = succeeded; i < writes.size(); i++) {
      expectFailure(c, writes.get(i), WcStatus.FLUSHED, i < succeeded + marked);
    }
    c.pair.expectNoMore();
  }

  private static void countedAtomic(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    List<Posted> posted =
        Stream.of(Work.fetchAndAdd(REMOTE, 1), Work.write(REMOTE, c.data(1)))
            .map(c.pair::post)
            .toList();
    posted.forEach(each -> c.in.expect(each.work()));
    c.end(Cause.ABORTED, 2, false);
    posted.forEach(each -> expectFailure(c, each, WcStatus.FLUSHED, true));
  }

  static void expectFailure(Connection c, Posted posted, int status, boolean mayHaveTakenEffect) {
    Expect.same(
        "whether a failed request may have taken effect",
        mayHaveTakenEffect,
        c.pair.expectFailure(posted, status).mayHaveTakenEffect());
  }

  private static void closeAfterAnswers(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Posted send = c.pair.post(Work.send(c.data(10)));
    c.pair.disconnect(LONG_MS);
    c.in.expect(send.work());
    c.expectQuiet();
    c.in.answer();
    c.expectEnd(Cause.CLOSED, 0, false);
    c.pair.expectSuccess(send);
  }

  private static void closeAfterTail(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    c.out.send(Work.fetchAndAdd(c.client.grant(c.client.allocate(8), Mix.RIGHT_ATOMIC), 1));
    c.out.expectValue(1, 0);
    c.pair.disconnect(LONG_MS);
    c.expectQuiet();
    c.out.reportTail();
    c.expectEnd(Cause.CLOSED, 1, false);
  }
}
