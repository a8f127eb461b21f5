package io.mpxyd.conformance.socket;

import static io.mpxyd.protocol.mix.MixStatus.EINVAL;
import static io.mpxyd.protocol.mix.MixStatus.EPERM;

import io.mpxyd.channel.Ring;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.RingPair;
import io.mpxyd.conformance.raw.Session;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixNotifier;
import io.mpxyd.protocol.mix.MixOp;
import java.util.BitSet;

/** Descriptors that become readable when a ring moves. */
final class NotifierCases {
  /** Several times what a socket holds, with the kernel's default size and overhead. */
  private static final int MANY = 1500;

  private record Notifier(Session socket, int id) {
    static Notifier of(Trial trial, Session session) {
      Session socket = Session.connect(trial);
      return new Notifier(
          socket, (int) socket.call(openRequest(keyOf(session))).get(MixNotifier.ID));
    }

    int nextTag() {
      return (int) socket.event(MixOp.NOTICE).get(MixHdr.REQ_ID);
    }
  }

  private NotifierCases() {}

  static void declare(Cases.Group cases) {
    cases.add(
        "MIX-87",
        "a key needs the capability",
        trial -> Session.open(trial, 0).expectRefusal(Message.of(MixOp.NOTIFIER_KEY), EPERM));
    cases.add("MIX-87", "a session has one key of its own", NotifierCases::keys);
    cases.add("MIX-88", "a wrong key ends the connection", NotifierCases::wrongKey);
    cases.add("MIX-88 MIX-89", "a request ends a notifier, and only that", NotifierCases::request);
    cases.add("MIX-9", "a session cannot become a notifier", NotifierCases::tooLate);
    cases.add("MIX-89", "a notifier closes with its session", NotifierCases::sessionEnds);
    cases.add("CH-28 MIX-88", "each arming gives one notice, where it says", NotifierCases::once);
    cases.add("CH-28", "an unknown id is passed over", NotifierCases::unknownId);
    cases.add("CH-29", "a notifier that is not read delays and loses nothing", NotifierCases::full);
  }

  private static long keyOf(Session session) {
    return session.call(Message.of(MixOp.NOTIFIER_KEY)).get(MixNotifier.KEY);
  }

  private static Message openRequest(long key) {
    return Message.of(MixOp.NOTIFIER_OPEN).with(MixNotifier.KEY, key);
  }

  private static Duet<RingPair> duet(Trial trial) {
    return Duet.join(
        RawClient.openWithRings(trial, Mix.CAN_NOTIFY).pair(), RawClient.open(trial).pair());
  }

  private static void keys(Trial trial) {
    Session session = Session.open(trial, Mix.CAN_NOTIFY);
    long key = keyOf(session);
    Expect.equal("the key, asked for again", key, keyOf(session));
    long other = keyOf(Session.open(trial, Mix.CAN_NOTIFY));
    Expect.that("another session's key", other != key, "a different one", other);
  }

  private static void wrongKey(Trial trial) {
    Session socket = Session.connect(trial);
    socket.send(openRequest(keyOf(Session.open(trial, Mix.CAN_NOTIFY)) + 1));
    socket.expectEnd(EINVAL);
  }

  private static void request(Trial trial) {
    Session session = Session.open(trial, Mix.CAN_NOTIFY);
    Notifier notifier = Notifier.of(trial, session);
    notifier.socket.send(Message.of(MixOp.IA_OPEN));
    notifier.socket.expectEnd(EINVAL);
    session.roundTrip();
  }

  private static void tooLate(Trial trial) {
    Session session = Session.open(trial, Mix.CAN_NOTIFY);
    session.send(openRequest(keyOf(session)));
    session.expectEnd(EINVAL);
  }

  private static void sessionEnds(Trial trial) {
    Session session = Session.open(trial, Mix.CAN_NOTIFY);
    Session socket = Notifier.of(trial, session).socket;
    session.close();
    socket.await("the notifier to close", socket.wire()::hasEnded);
  }

  private static void once(Trial trial) {
    Duet<RingPair> duet = duet(trial);
    Notifier first = Notifier.of(trial, duet.near().client.session);
    Notifier second = Notifier.of(trial, duet.near().client.session);
    Ring completions = duet.near().completions.ring.ring;
    completions.askForNotice(first.id, 0x12345);
    duet.near().sends.ring.askForNotice(second.id, Ring.TAGS + 7);
    duet.expectWorking();
    Expect.equal("the completion ring's tag", 0x12345, first.nextTag());
    Expect.equal("the send ring's tag", 7, second.nextTag());
    Expect.equal("notify after its notice", 0, completions.bytes().getLong(Ring.NOTIFY_AT));
    duet.expectWorking();
    completions.askForNotice(first.id, 2);
    duet.expectWorking();
    Expect.equal("the next tag, after moves with no arming", 2, first.nextTag());
  }

  private static void unknownId(Trial trial) {
    Duet<RingPair> duet = duet(trial);
    Notifier notifier = Notifier.of(trial, duet.near().client.session);
    Ring completions = duet.near().completions.ring.ring;
    completions.askForNotice(notifier.id + 1, 1);
    duet.expectWorking();
    duet.near().client.session.roundTrip();
    completions.askForNotice(notifier.id, 2);
    duet.expectWorking();
    Expect.equal("the first tag", 2, notifier.nextTag());
  }

  private static void full(Trial trial) {
    Duet<RingPair> duet = duet(trial);
    Notifier notifier = Notifier.of(trial, duet.near().client.session);
    Ring completions = duet.near().completions.ring.ring;
    Work write = Work.write(duet.grant(duet.room(8)), duet.data(8));
    for (int tag = 0; tag < MANY; tag++) {
      completions.askForNotice(notifier.id, tag);
      Posted posted = duet.near().post(write);
      duet.near().expectSuccess(posted);
      duet.near()
          .client
          .session
          .await("notify to be 0", () -> completions.bytes().getLong(Ring.NOTIFY_AT) == 0);
    }
    BitSet heard = new BitSet();
    for (int i = 0; i < MANY; i++) {
      heard.set(notifier.nextTag());
    }
    Expect.equal("the first tag that did not come", MANY, heard.nextClearBit(0));
  }
}
