package io.mpxyd.test.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.conformance.Catalogue;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.run.Case;
import io.mpxyd.conformance.run.Result;
import io.mpxyd.conformance.run.Runner;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each case passes through a faithful relay, and fails for the right reason through a bad one. */
class CorruptedDaemonTest {
  private static final Duration PATIENCE_FOR_NOTHING = Duration.ofSeconds(2);
  private static final Predicate<Frame> WR = frame -> frame.is(LinkFrames.WR);
  private static final Predicate<Frame> WC = frame -> frame.is(LinkFrames.WC);

  private static CorruptingRelay relay;

  /** The case is the start of its name, and the complaint part of what it reports. */
  private record Fault(
      String what, Consumer<CorruptingRelay> plant, String caughtBy, String complaint) {
    @Override
    public String toString() {
      return what;
    }
  }

  @BeforeAll
  static void start(@TempDir Path folder) throws IOException {
    relay = new CorruptingRelay(folder);
  }

  @AfterAll
  static void stop() throws IOException {
    relay.close();
  }

  @ParameterizedTest
  @MethodSource({"handshakeFaults", "connectionFaults", "ringFaults", "sessionFaults"})
  void theCaseForTheRequirementCatches(Fault fault) {
    List<Case> cases =
        Catalogue.all().stream().filter(each -> each.name().startsWith(fault.caughtBy)).toList();
    assertThat(cases).hasSize(1);
    relay.onFrame = List::of;
    relay.onMessage = List::of;
    Result faithful = run(cases, Program.DEADLINE);
    assertThat(faithful.outcome()).as(faithful.detail()).isEqualTo(Result.Outcome.PASSED);

    fault.plant.accept(relay);
    Result corrupted =
        run(cases, fault.what.startsWith("a missing") ? PATIENCE_FOR_NOTHING : Program.DEADLINE);

    assertThat(corrupted.outcome()).isEqualTo(Result.Outcome.FAILED);
    assertThat(corrupted.detail())
        .startsWith(cases.get(0).requirements().get(0) + " ")
        .contains(fault.complaint, "expected: ", "seen: ");
  }

  static List<Fault> handshakeFaults() {
    return List.of(
        new Fault(
            "a proof that is not under the key",
            edit(named("link_proof"), f -> f.with("noise", new byte[48])),
            "LINK-5: the listener proves itself",
            "noise of link_proof"),
        new Fault(
            "a wrong key taken for a wrong address",
            edit(named("link_proof"), f -> f.with("verdict", 3)),
            "LINK-6: a proof under another key",
            "verdict of link_proof"),
        new Fault(
            "a nonce that is never new",
            edit(named("link_hello"), f -> f.with("nonce", new byte[16])),
            "LINK-1: each hello has a new nonce",
            "the second nonce"),
        new Fault(
            "a PONG with another token",
            edit(named("PONG"), f -> f.with("token", 1)),
            "LINK-16: PING is answered",
            "the token of PONG"),
        new Fault(
            "a BYE with another cause",
            edit(named("BYE"), f -> f.with("slot", Cause.CLOSED.code)),
            "LINK-17: a frame of type 200",
            "slot of BYE"));
  }

  static List<Fault> connectionFaults() {
    return List.of(
        new Fault(
            "a port in swapped byte order",
            edit(
                named("REP"),
                f -> f.with("msg.dport", Short.reverseBytes((short) f.get("msg.dport")))),
            "MCM-1 MCM-10: the acceptor passes on",
            "msg.dport of REP"),
        new Fault(
            "a missing reject",
            times(0, named("REJ_CM")),
            "MCM-1 MCM-9: a REQ for a port with no listener",
            "expected: REJ_CM"),
        new Fault(
            "a reject without its private data",
            edit(named("REJ_USER"), f -> f.with("msg.p_data", new byte[0])),
            "MCM-10 MCM-11: the acceptor sends REJ_USER",
            "msg.p_data of REJ_USER"),
        new Fault(
            "a missing DREP",
            times(0, named("DREP")),
            "MCM-1 MCM-7: a DREQ for no connection",
            "expected: DREP"));
  }

  static List<Fault> ringFaults() {
    return List.of(
        new Fault(
            "a skipped slot",
            edit(WR, f -> f.with("slot", f.get("slot") + 1)),
            "MCM-22 MCM-23: WRs wrap at a wr_end of 15",
            "slot of WR"),
        new Fault("a repeated WR", times(2, WR), "MCM-23: a WC that frees one slot", "slot of WR"),
        new Fault(
            "a repeated completion",
            times(2, WC),
            "MCM-24: WCs wrap at a wc_end of 3",
            "slot of WC"),
        new Fault(
            "a WC tail that stands still",
            edit(WR, f -> f.with("wc_tail", 0)),
            "MCM-26: each WR has the last WC",
            "WCs after the tail"),
        new Fault(
            "an immediate in swapped byte order",
            edit(WR, f -> f.with("immediate", Integer.reverseBytes((int) f.get("immediate")))),
            "MCM-29 LINK-12 MCM-31: the daemon sends a SEND_WITH_IMM",
            "immediate of WR"),
        new Fault(
            "LAST on every later segment",
            edit(WR.and(f -> !f.has(LinkFrames.FIRST)), f -> f.with("flags", LinkFrames.LAST)),
            "MCM-29: the daemon cuts a SEND_WITH_IMM",
            "flags of WR"),
        new Fault(
            "a damaged payload",
            edit(WR, f -> f.carrying(new byte[f.payload().length])),
            "MCM-29 LINK-12 MCM-31: the daemon sends a WRITE,",
            "the payload of WR"),
        new Fault(
            "an atomic's value off by one",
            edit(WC.and(f -> f.has(Wc.VALUE)), f -> f.with("value", f.get("value") + 1)),
            "MCM-34: the daemon applies and answers a FETCH_AND_ADD",
            "value of WC"),
        new Fault(
            "a refusal with another status",
            edit(
                WC.and(f -> f.get("status") != 0),
                f -> f.with("status", WcStatus.REMOTE_OPERATION)),
            "MCM-35: a WRITE with a wrong key",
            "status of WC"),
        new Fault(
            "a missing rewind",
            times(0, WC.and(f -> f.has(Wc.REWIND))),
            "MCM-38: a SEND that finds no receive",
            "expected: a WC"));
  }

  static List<Fault> sessionFaults() {
    return List.of(
        new Fault(
            "a refusal without its text",
            replace(MixOp.ERROR_TEXT, m -> List.of()),
            "MIX-12 MIX-6: an unknown device",
            "expected: ERROR_TEXT"),
        new Fault(
            "an error with another status",
            replace(MixOp.ERROR_TEXT, m -> List.of(m.with(MixHdr.STATUS, MixStatus.EFAULT))),
            "MIX-10: with no common version",
            "status of ERROR_TEXT"),
        new Fault(
            "a repeated completion event",
            replace(MixOp.DTO_EVENT, m -> List.of(m, m)),
            "MIX-57 MIX-61: SENDs in each direction",
            "a completion's wr_id"),
        new Fault(
            "a repeated end",
            replace(MixOp.ENDED, m -> List.of(m, m)),
            "MIX-31 MIX-33: a close delivers",
            "further ENDED events"),
        new Fault(
            "a reject taken for no listener",
            replace(MixOp.ENDED, m -> List.of(m.with(MixEnded.CAUSE, Cause.NO_LISTENER.code))),
            "MIX-27: a reject carries its data",
            "the cause of ENDED"));
  }

  private static Result run(List<Case> cases, Duration patience) {
    return Runner.run(cases, relay.subject(), patience, unused -> {}).get(0);
  }

  private static Predicate<Frame> named(String name) {
    return frame -> frame.name().equals(name);
  }

  private static Consumer<CorruptingRelay> edit(Predicate<Frame> which, UnaryOperator<Frame> how) {
    return at -> at.onFrame = frame -> List.of(which.test(frame) ? how.apply(frame) : frame);
  }

  private static Consumer<CorruptingRelay> times(int copies, Predicate<Frame> which) {
    return at -> at.onFrame = frame -> Collections.nCopies(which.test(frame) ? copies : 1, frame);
  }

  private static Consumer<CorruptingRelay> replace(MixOp op, Function<Message, List<Message>> how) {
    return at -> at.onMessage = message -> message.is(op) ? how.apply(message) : List.of(message);
  }
}
