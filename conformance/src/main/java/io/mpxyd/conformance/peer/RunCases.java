package io.mpxyd.conformance.peer;

import io.mpxyd.conformance.link.Connection;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wc;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** SENDs that share a header. */
final class RunCases {
  private static final int LENGTH = 10;

  private RunCases() {}

  static void declare(Cases.Group cases) {
    cases.add("LINK-33", "a run is so many SENDs", trial -> taken(trial, 5));
    cases.add(
        "LINK-33 MCM-38", "a run is held where the receives run out", trial -> taken(trial, 2));
    cases.add(
        "LINK-33 MCM-22",
        "the daemon's small SENDs arrive in order, in runs or not, across the ring's end",
        RunCases::sent);
    cases.add("LINK-33 LINK-17", "repeats on a WRITE break the link", RunCases::notASend);
  }

  private static void taken(Trial trial, int receives) throws IOException {
    Connection c = Connection.open(trial);
    List<Posted> posted = Stream.generate(() -> c.postReceive(LENGTH)).limit(receives).toList();
    Span all = c.data(5 * LENGTH);
    Frame run = Frame.wr(LinkFrames.FIRST | LinkFrames.LAST, Opcode.SEND).carrying(all.bytes());
    c.link.send(c.out.number(run.with("length", LENGTH).with("repeats", 4)));
    c.out.sent += 4;
    if (receives < 5) {
      c.out.expectSignal(Wc.HELD, receives);
    } else {
      c.out.expectAnswered();
    }
    for (int i = 0; i < receives; i++) {
      c.expectReceipt(posted.get(i), Work.send(all.part(i * LENGTH, LENGTH)));
    }
  }

  private static void sent(Trial trial) throws IOException {
    Connection c = Connection.toListener(trial);
    c.ends.ourWrEnd = 7;
    c.establish().expectTransmission(Work.send(c.data(1)));
    List<Posted> posted =
        Stream.generate(() -> c.pair.sends.stage(Work.send(c.data(LENGTH)))).limit(30).toList();
    c.pair.sends.publish();
    for (Posted each : posted) {
      c.in.expect(each.work());
      c.in.answer();
      c.pair.expectSuccess(each);
    }
  }

  private static void notASend(Trial trial) throws IOException {
    Connection c = Connection.open(trial);
    Frame write = Frame.wr(LinkFrames.FIRST | LinkFrames.LAST, Opcode.WRITE).carrying(new byte[2]);
    c.link.send(c.out.number(write.with("length", 1).with("repeats", 1)));
    c.link.next("BYE").expect(Frame.of(LinkFrames.BYE).with("slot", Cause.PROTOCOL_ERROR.code));
    c.pair.expectEnded(Cause.PROTOCOL_ERROR);
  }
}
