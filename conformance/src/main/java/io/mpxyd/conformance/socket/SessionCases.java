package io.mpxyd.conformance.socket;

import static io.mpxyd.channel.Libc.C;
import static io.mpxyd.channel.UnixTransfer.NO_DESCRIPTOR;
import static io.mpxyd.protocol.mix.MixStatus.EINVAL;

import io.mpxyd.channel.EventFd;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Session;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixOpen;
import io.mpxyd.protocol.mix.MixPz;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.mix.MixStatus;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The socket, the form of messages, and the opening. */
final class SessionCases {
  private SessionCases() {}

  static void declare(Cases.Group cases) {
    for (int length : new int[] {0, 7, 4097, -1}) {
      cases.add(
          "CH-2 MIX-7",
          "a length of " + Integer.toUnsignedString(length) + " ends the session",
          trial -> badLength(trial, length));
    }
    cases.add("CH-3", "requests may come a byte at a time", SessionCases::dripped);
    cases.add(
        "CH-3 MIX-2", "many requests in one write are answered in order", SessionCases::batched);
    cases.add(
        "CH-4",
        "a client that stops in mid-message delays no other, and can go on",
        SessionCases::stalled);
    cases.add("CH-4", "a client that does not read loses nothing", SessionCases::deaf);
    cases.add(
        "CH-7",
        "REGION_MAP without a descriptor ends the session",
        trial -> ends(trial, Message.of(MixOp.REGION_MAP).with(MixRegion.SIZE, 4096)));
    cases.add(
        "CH-7",
        "a descriptor that no request uses ends the session",
        SessionCases::surplusDescriptor);
    cases.add(
        "MIX-1",
        "an unknown op ends the session",
        trial -> ends(trial, query().with(MixHdr.OP, 250)));
    cases.add(
        "MIX-1",
        "an op that only the daemon sends ends the session",
        trial -> ends(trial, Message.of(MixOp.ENDED)));
    cases.add(
        "MIX-1",
        "a request that is too long ends the session",
        trial -> ends(trial, query().resized(9)));
    cases.add(
        "MIX-1",
        "a request that is too short ends the session",
        trial -> ends(trial, Message.of(MixOp.LISTEN).resized(19)));
    cases.add(
        "MIX-1",
        "a request without its flag ends the session",
        trial -> ends(trial, query().with(MixHdr.FLAGS, 2)));
    cases.add("MIX-4", "unused bytes are ignored", SessionCases::unusedBytes);
    declareOpening(cases);
  }

  private static void declareOpening(Cases.Group cases) {
    cases.add(
        "MIX-9",
        "a request before IA_OPEN ends the session",
        trial -> endsNew(trial, query(), EINVAL));
    cases.add(
        "MIX-9",
        "a second IA_OPEN ends the session",
        trial -> ends(trial, Message.of(MixOp.IA_OPEN)));
    cases.add(
        "MIX-9", "HELLO after IA_OPEN ends the session", trial -> ends(trial, Session.hello(0)));
    cases.add("MIX-10", "a range of versions with 5 in it is agreed", SessionCases::wideRange);
    cases.add(
        "MIX-10", "with no common version the text names both ranges", SessionCases::noVersion);
    cases.add(
        "MIX-10",
        "a request of another version ends the session",
        trial ->
            endsNew(trial, Message.of(MixOp.IA_OPEN).with(MixHdr.VER, 4), MixStatus.EAFNOSUPPORT));
    cases.add(
        "MIX-11",
        "only capabilities that are wanted and known are agreed",
        trial ->
            Session.connect(trial)
                .call(Session.hello(0x40000001))
                .expect(MixHello.CAPABILITIES, 1));
    cases.add(
        "MIX-12 MIX-6",
        "an unknown device is refused, and the default opens by its name",
        SessionCases::devices);
    cases.add(
        "MIX-13",
        "a name in HELLO with no NUL ends the session",
        trial -> endsNew(trial, unterminated(Session.hello(0), MixHello.NAME), EINVAL));
    cases.add(
        "MIX-13",
        "a name in IA_OPEN with no NUL ends the session",
        trial -> endsNew(trial, unterminated(Message.of(MixOp.IA_OPEN), MixOpen.NAME), EINVAL));
  }

  private static Message query() {
    return Message.of(MixOp.PROV_ATTR);
  }

  private static void ends(Trial trial, Message request) {
    Session session = Session.open(trial, Mix.CAN_USE_RINGS);
    session.send(request);
    session.expectEnd(EINVAL);
  }

  private static String endsNew(Trial trial, Message request, int status) {
    Session session = Session.connect(trial);
    session.send(request);
    return session.expectEnd(status);
  }

  private static void badLength(Trial trial, int length) {
    Session session = Session.open(trial, 0);
    session.write(ByteBuffer.allocate(12).putInt(length).array(), NO_DESCRIPTOR);
    session.expectEnd(EINVAL);
  }

  private static void dripped(Trial trial) {
    Session session = Session.open(trial, 0);
    Session other = Session.open(trial, 0);
    for (byte each : Message.of(MixOp.PZ_CREATE).with(MixPz.CTX, 77).framed()) {
      session.write(new byte[] {each}, NO_DESCRIPTOR);
      other.roundTrip();
    }
    session.response(MixOp.PZ_CREATE).expect(MixPz.CTX, 77);
  }

  private static void batched(Trial trial) {
    Session session = Session.open(trial, 0);
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    IntStream.range(0, 200)
        .forEach(i -> all.writeBytes(Message.of(MixOp.PZ_CREATE).with(MixPz.CTX, i).framed()));
    session.write(all.toByteArray(), NO_DESCRIPTOR);
    IntStream.range(0, 200).forEach(i -> session.response(MixOp.PZ_CREATE).expect(MixPz.CTX, i));
  }

  private static void stalled(Trial trial) {
    Session session = Session.open(trial, 0);
    byte[] framed = query().framed();
    session.write(Arrays.copyOf(framed, 6), NO_DESCRIPTOR);
    Duet.open(trial).expectWorking();
    session.write(Arrays.copyOfRange(framed, 6, framed.length), NO_DESCRIPTOR);
    session.response(MixOp.PROV_ATTR);
  }

  /** The answers are more than a socket's buffers hold. */
  private static void deaf(Trial trial) {
    Session session = Session.open(trial, 0);
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    IntStream.range(0, 2000).forEach(i -> all.writeBytes(Message.of(MixOp.QUERY_DEVICE).framed()));
    session.write(all.toByteArray(), NO_DESCRIPTOR);
    Duet.open(trial).expectWorking();
    IntStream.range(0, 2000).forEach(i -> session.response(MixOp.QUERY_DEVICE));
  }

  private static void surplusDescriptor(Trial trial) throws IOException {
    Session session = Session.open(trial, 0);
    int descriptor = EventFd.create();
    trial.own(() -> C.close(descriptor));
    session.send(query(), descriptor);
    session.skipResponses();
    session.expectEnd(EINVAL);
  }

  private static void unusedBytes(Trial trial) {
    Message hello = Session.hello(Mix.CAN_USE_RINGS);
    hello.bytes().put(MixHello.NAME.offset() + 40, (byte) 0xff);
    Session session = Session.connect(trial);
    session
        .call(hello.with(MixHello.DAEMON_PORT, 9))
        .expect(MixHello.CAPABILITIES, Mix.CAN_USE_RINGS);
    session.call(Message.of(MixOp.IA_OPEN));
  }

  private static void wideRange(Trial trial) {
    Message answer =
        Session.connect(trial)
            .call(
                Session.hello(0)
                    .with(MixHello.MIN_VER, 1)
                    .with(MixHello.MAX_VER, 200)
                    .with(MixHdr.VER, 200));
    Expect.that(
        "the daemon's versions",
        answer.get(MixHello.MIN_VER) <= Mix.VERSION && answer.get(MixHello.MAX_VER) >= Mix.VERSION,
        "a range with 5 in it",
        answer);
  }

  private static void noVersion(Trial trial) {
    String words =
        endsNew(
            trial,
            Session.hello(0).with(MixHello.MIN_VER, 201).with(MixHello.MAX_VER, 202),
            MixStatus.EAFNOSUPPORT);
    Expect.that(
        "the text",
        Stream.of("201", "202", "5").allMatch(words::contains),
        "201, 202 and 5",
        words);
  }

  private static void devices(Trial trial) {
    String name = Session.connect(trial).call(Message.of(MixOp.IA_OPEN)).text(MixOpen.NAME);
    Session session = Session.connect(trial);
    session.send(Message.of(MixOp.IA_OPEN).with(MixOpen.NAME, "no-such-device"));
    session.expectRefused(MixOp.IA_OPEN, MixStatus.ENODEV);
    session.call(Message.of(MixOp.IA_OPEN).with(MixOpen.NAME, name)).expect(MixOpen.PORT, 1);
  }

  private static Message unterminated(Message request, Field.Chars name) {
    Arrays.fill(request.bytes().array(), name.offset(), name.offset() + name.size(), (byte) 'x');
    return request;
  }
}
