package io.mpxyd.conformance.socket;

import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.RingPair;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixGrant;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Each way in which a request fails. */
final class FailureCases {
  private FailureCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "MIX-45 MIX-46 MIX-36",
        "a failure keeps earlier successes, and flushes the rest",
        FailureCases::inTheMiddle);
    cases.add(
        "MIX-47",
        "an unknown key",
        trial -> denied(trial, handle -> new Handle(handle.address(), handle.key() + 1)));
    cases.add(
        "MIX-47",
        "a range that ends one byte late",
        trial -> denied(trial, handle -> handle.plus(1)));
    cases.add(
        "MIX-47",
        "a range that starts one byte early",
        trial -> denied(trial, handle -> handle.plus(-1)));
    cases.add(
        "MIX-47",
        "a range that wraps 64 bits",
        trial -> denied(trial, handle -> new Handle(-8, handle.key())));
    cases.add("MIX-47", "a grant of another zone", FailureCases::otherZone);
    cases.add(
        "MIX-47",
        "a WRITE without its right",
        trial -> noRight(trial, Opcode.WRITE, Mix.RIGHT_WRITE));
    cases.add(
        "MIX-47", "a READ without its right", trial -> noRight(trial, Opcode.READ, Mix.RIGHT_READ));
    cases.add(
        "MIX-47",
        "an atomic without its right",
        trial -> noRight(trial, Opcode.FETCH_AND_ADD, Mix.RIGHT_ATOMIC));
    cases.add("MIX-48", "a SEND that is one byte longer than its receive", FailureCases::tooLong);
    cases.add("MIX-49", "a misaligned atomic", FailureCases::misaligned);
    cases.add("MIX-50", "a SEND from outside the client's regions", FailureCases::badSource);
    cases.add("MIX-50", "a receive outside the client's regions", FailureCases::badReceive);
  }

  private static void inTheMiddle(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Span target = duet.room(16);
    Handle handle = duet.grant(target);
    Span data = duet.data(8);
    List<Posted> all =
        Stream.of(
                Work.write(handle, data),
                Work.write(handle.plus(9), data).unsignalled(),
                Work.write(handle.plus(8), data).unsignalled())
            .map(duet.near().sends::stage)
            .toList();
    duet.near().sends.publish();
    duet.near().expectSuccess(all.get(0));
    duet.near().expectFailure(all.get(1), WcStatus.REMOTE_ACCESS);
    duet.near().expectFailure(all.get(2), WcStatus.FLUSHED);
    duet.expectEnded(Cause.ACCESS_DENIED);
    duet.near().expectNoMore();
    target.expect("the target", Arrays.copyOf(data.bytes(), 16));
  }

  private static void denied(Trial trial, UnaryOperator<Handle> spoil) {
    Duet<RingPair> duet = Duet.open(trial);
    Span around = duet.room(48);
    Handle handle = spoil.apply(duet.grant(around.part(16, 16)));
    duet.expectFailure(
        Work.write(handle, duet.data(16)), WcStatus.REMOTE_ACCESS, Cause.ACCESS_DENIED);
    around.expectUntouched("the grant, and the bytes around it");
  }

  private static void otherZone(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    RawClient owner = duet.far().client;
    Handle handle =
        owner.grant(
            owner
                .grantRequest(duet.room(8), Duet.ALL_RIGHTS)
                .with(MixGrant.ZONE, owner.createZone()));
    duet.expectFailure(
        Work.read(handle, duet.data(8)), WcStatus.REMOTE_ACCESS, Cause.ACCESS_DENIED);
  }

  private static void noRight(Trial trial, int opcode, int right) {
    Duet<RingPair> duet = Duet.open(trial);
    Span word = duet.room(8);
    Handle handle = duet.far().client.grant(word, Duet.ALL_RIGHTS & ~right);
    Work work =
        Opcode.isAtomic(opcode)
            ? Work.fetchAndAdd(handle, 1)
            : Work.of(opcode, handle, duet.data(8));
    duet.expectFailure(work, WcStatus.REMOTE_ACCESS, Cause.ACCESS_DENIED);
    word.expectUntouched("the grant's range");
  }

  private static void tooLong(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Span room = duet.room(9);
    Posted receive = duet.far().post(Work.receive(room.part(0, 8)));
    duet.expectFailure(
        Work.send(duet.data(9)), WcStatus.REMOTE_INVALID_REQUEST, Cause.RECEIVE_TOO_SMALL);
    duet.far().expectFailure(receive, WcStatus.LOCAL_LENGTH);
    room.expectUntouched("the receive");
  }

  private static void misaligned(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Span words = duet.room(16);
    duet.expectFailure(
        Work.fetchAndAdd(duet.grant(words).plus(4), 1),
        WcStatus.REMOTE_INVALID_REQUEST,
        Cause.MISALIGNED);
    words.expectUntouched("the words");
  }

  private static void badSource(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    duet.far().post(Work.receive(duet.room(64)));
    Span beyond = duet.near().client.mapRegion(64).part(1, 64);
    duet.expectFailure(Work.send(beyond), WcStatus.LOCAL_PROTECTION, Cause.REGION_CLOSED);
  }

  private static void badReceive(Trial trial) {
    Duet<RingPair> duet = Duet.open(trial);
    Posted receive = duet.far().post(Work.receive(duet.far().client.mapRegion(64).part(1, 64)));
    duet.expectFailure(Work.send(duet.data(8)), WcStatus.REMOTE_OPERATION, Cause.REGION_CLOSED);
    duet.far().expectFailure(receive, WcStatus.LOCAL_PROTECTION);
  }
}
