package io.mpxyd.conformance.raw;

import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Mismatch;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixAttr;
import io.mpxyd.protocol.mix.MixDeviceAttr;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPortAttr;
import io.mpxyd.protocol.mix.MixStatus;
import io.mpxyd.protocol.mix.MixText;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * A session's messages. It matches responses to requests, and keeps events until they are wanted.
 */
public final class Session {
  private final Trial trial;
  private final Wire wire;
  private final List<Message> arrived = new ArrayList<>();
  private boolean toldOfEnd;

  private Session(Trial trial, Path socket) {
    this.trial = trial;
    wire = trial.own(Wire.connect(socket, trial.patience()));
  }

  /** A session that has said nothing yet. */
  public static Session connect(Trial trial) {
    return connect(trial, trial.socket());
  }

  /** Likewise, at another socket of the daemon. */
  public static Session connect(Trial trial, Path socket) {
    return new Session(trial, socket);
  }

  /** A session that is open, with those capabilities. */
  public static Session open(Trial trial, int capabilities) {
    Session session = connect(trial);
    session.call(hello(capabilities)).expect(MixHello.CAPABILITIES, capabilities);
    session.call(Message.of(MixOp.IA_OPEN));
    return session;
  }

  public static Message hello(int capabilities) {
    return Message.of(MixOp.HELLO)
        .with(MixHello.MIN_VER, Mix.VERSION)
        .with(MixHello.MAX_VER, Mix.VERSION)
        .with(MixHello.CAPABILITIES, capabilities)
        .with(MixHello.NAME, "mpxy-conformance");
  }

  public Wire wire() {
    return wire;
  }

  public void send(Message message) {
    send(message, UnixTransfer.NO_DESCRIPTOR);
  }

  public void send(Message message, int descriptor) {
    trial.note("sent " + message.name(), message.toArray());
    write(message.framed(), descriptor);
  }

  /** Sends bytes as they are, and reads meanwhile if they do not fit. */
  public void write(byte[] bytes, int descriptor) {
    ByteBuffer rest = ByteBuffer.wrap(bytes);
    await(
        "room in the socket",
        () -> {
          int passed = rest.position() == 0 ? descriptor : UnixTransfer.NO_DESCRIPTOR;
          return wire.write(rest, passed) < 0 || !rest.hasRemaining();
        });
  }

  /** Sends a request, and returns its successful response. */
  public Message call(Message request) {
    send(request);
    return response(opOf(request));
  }

  /** The response, whatever its status. */
  public Message tryCall(Message request) {
    send(request);
    return take("the response to " + opOf(request), Message::isResponse);
  }

  /** The next response, which must be a success for that op. */
  public Message response(MixOp op) {
    Message response =
        take("the response to " + op, Message::isResponse).expect(MixHdr.OP, op.code);
    if (response.get(MixHdr.STATUS) != MixStatus.SUCCESS) {
      throw new Mismatch("the response to " + op, "a success", response + others());
    }
    return response.expectSize(responseLayout(op));
  }

  public Message event(MixOp op) {
    return event(op, any -> true);
  }

  /** The oldest such event. */
  public Message event(MixOp op, Predicate<Message> which) {
    return take(
        "the event " + op,
        each -> !each.isResponse() && each.is(op) && which.test(each.expectSize(op.layout)));
  }

  /** The events of that op that have come and not been taken, after a round trip. */
  public List<Message> events(MixOp op) {
    roundTrip();
    return arrived.stream().filter(each -> each.is(op)).toList();
  }

  /** Waits for any event, and leaves it to be taken. */
  public Message nextEvent() {
    await("an event", () -> !arrived.isEmpty());
    return arrived.get(0);
  }

  /** For a fault that the daemon may notice before or after it answers. */
  public void skipResponses() {
    await("the end of the session", () -> toldOfEnd);
    arrived.removeIf(Message::isResponse);
  }

  public void expectNoEvent(MixOp op) {
    Expect.same("further " + op + " events", List.of(), events(op));
  }

  /** Shows that the session goes on, and that all earlier requests have been carried out. */
  public void roundTrip() {
    call(Message.of(MixOp.PROV_ATTR));
  }

  /** Checks that the request is refused with that status, and that the session goes on. */
  public void expectRefusal(Message request, int status) {
    send(request);
    expectRefused(opOf(request), status);
    roundTrip();
  }

  /** Checks the refusal of a request that has been sent. */
  public void expectRefused(MixOp op, int status) {
    Message first =
        take("the refusal of " + op, each -> each.isResponse() || each.is(MixOp.ERROR_TEXT));
    Expect.that("the answer to " + op, first.is(MixOp.ERROR_TEXT), "ERROR_TEXT", first);
    expectText(first, status, op.code);
    if (op.hasResponse()) {
      take("the response to " + op, Message::isResponse)
          .expect(MixHdr.OP, op.code)
          .expect(MixHdr.STATUS, status)
          .expectSize(MixHdr.LAYOUT);
    }
  }

  /**
   * Checks that the daemon ends the session with that status, and still serves others.
   *
   * @return its words
   */
  public String expectEnd(int status) {
    Message farewell =
        take("the end of the session", each -> each.isResponse() || each.is(MixOp.ERROR_TEXT));
    Expect.that("the daemon's answer", farewell.is(MixOp.ERROR_TEXT), "ERROR_TEXT", farewell);
    String words = expectText(farewell, status, 0);
    await("the socket to close", wire::hasEnded);
    open(trial, 0).close();
    return words;
  }

  /** Polls the condition, and the socket. The session must not end first. */
  public void await(String what, BooleanSupplier condition) {
    Patience patience = new Patience(trial.patience());
    while (!condition.getAsBoolean()) {
      if (wire.hasEnded()) {
        throw new Mismatch("the session", what, "a closed socket" + others());
      }
      if (!read() && !wire.hasEnded()) {
        patience.pause(what + (arrived.isEmpty() ? "" : ", but there is only " + arrived));
      }
    }
  }

  public void close() {
    wire.close();
  }

  private Message take(String what, Predicate<Message> which) {
    await(what, () -> arrived.stream().anyMatch(which));
    return arrived.remove(
        arrived.indexOf(arrived.stream().filter(which).findFirst().orElseThrow()));
  }

  private boolean read() {
    Optional<Message> next = wire.poll();
    next.ifPresent(this::onMessage);
    return next.isPresent();
  }

  private void onMessage(Message message) {
    trial.note("got " + message.name(), message.toArray());
    Expect.that("what follows the end of the session", !toldOfEnd, "nothing", message);
    message.expect(MixHdr.VER, Mix.VERSION);
    if (!message.isResponse()) {
      message.expect(MixHdr.FLAGS, Mix.REQUEST);
    }
    toldOfEnd = message.is(MixOp.ERROR_TEXT) && message.get(MixHdr.REQ_ID) == 0;
    arrived.add(message);
  }

  private String others() {
    return arrived.isEmpty() ? "" : ", after " + arrived;
  }

  private static String expectText(Message text, int status, int op) {
    return text.expectSize(MixText.LAYOUT)
        .expect(MixHdr.STATUS, status)
        .expect(MixHdr.REQ_ID, op)
        .text(MixText.TEXT);
  }

  private static MixOp opOf(Message request) {
    return MixOp.of(MixHdr.OP.get(request.bytes())).orElseThrow();
  }

  private static Layout responseLayout(MixOp op) {
    return switch (op) {
      case PROV_ATTR -> MixAttr.LAYOUT;
      case QUERY_DEVICE -> MixDeviceAttr.LAYOUT;
      case QUERY_PORT -> MixPortAttr.LAYOUT;
      case MR_FREE -> MixHdr.LAYOUT;
      default -> op.layout;
    };
  }
}
