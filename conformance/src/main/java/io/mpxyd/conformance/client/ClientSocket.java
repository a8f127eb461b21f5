package io.mpxyd.conformance.client;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.UnixSockets;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Patience;
import io.mpxyd.conformance.raw.Wire;
import io.mpxyd.conformance.run.Command;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.FieldValues;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** Starts the client, and is the other end of its socket, which it treats as badly as it may. */
final class ClientSocket {
  private static final int UNKNOWN_OP = 250;

  final Command command;
  final Wire wire;

  private final Trial trial;

  ClientSocket(Trial trial) throws IOException {
    this.trial = trial;
    Path folder = Files.createTempDirectory("mpxy-conformance-");
    Path path = folder.resolve("socket");
    trial.own(() -> Files.delete(folder));
    int listener = UnixSockets.listen(path, 1);
    trial.own(() -> Files.delete(path));
    trial.own(() -> C.close(listener));
    command =
        trial.own(
            Command.start(
                trial.clientCommand(), Map.of("MPXYD_SOCKET", path.toString()), List.of()));
    Patience patience = new Patience(trial.patience().multipliedBy(2));
    int accepted;
    while ((accepted = C.accept4(listener, new byte[2], new int[1], UnixSockets.NONBLOCK_CLOEXEC))
        < 0) {
      Expect.that("the command", command.isAlive(), "a connection to MPXYD_SOCKET", command);
      patience.pause("a connection to MPXYD_SOCKET");
    }
    wire = trial.own(new Wire(accepted));
  }

  /** The next request, once it has passed the checks that are the same for all. */
  Optional<Message> poll() {
    Optional<Message> next = wire.poll();
    next.ifPresent(this::check);
    return next;
  }

  /** After an event that no client knows, and in two pieces. */
  void send(Message message, int descriptor) {
    trial.note("sent " + message.name(), message.toArray());
    write(
        ByteBuffer.wrap(Message.of(MixOp.PONG).with(MixHdr.OP, UNKNOWN_OP).resized(11).framed()),
        UnixTransfer.NO_DESCRIPTOR);
    byte[] framed = message.framed();
    write(ByteBuffer.wrap(framed, 0, 3), descriptor);
    LockSupport.parkNanos(1_000_000);
    write(ByteBuffer.wrap(framed, 3, framed.length - 3), UnixTransfer.NO_DESCRIPTOR);
  }

  void send(Message message) {
    send(message, UnixTransfer.NO_DESCRIPTOR);
  }

  private void write(ByteBuffer bytes, int descriptor) {
    Patience patience = new Patience(trial.patience());
    int start = bytes.position();
    while (wire.write(bytes, bytes.position() == start ? descriptor : UnixTransfer.NO_DESCRIPTOR)
            >= 0
        && bytes.hasRemaining()) {
      patience.pause("the client to read its socket");
    }
  }

  private void check(Message request) {
    trial.note("got " + request.name(), request.toArray());
    Optional<MixOp> op = MixOp.of(MixHdr.OP.get(request.bytes()));
    Expect.that("a request", op.isPresent(), "a known op", request);
    request
        .expectSize(op.orElseThrow().layout)
        .expect(MixHdr.FLAGS, Mix.REQUEST)
        .expect(MixHdr.STATUS, 0);
    if (!request.is(MixOp.HELLO)) {
      request.expect(MixHdr.VER, Mix.VERSION);
    }
    Layout layout = op.orElseThrow().layout;
    byte[] fieldsOnly = new byte[layout.size()];
    FieldValues.encode(
        layout, FieldValues.decode(layout, request.bytes(), 0), ByteBuffer.wrap(fieldsOnly), 0);
    Expect.bytes("the unused bytes of " + request.name(), fieldsOnly, request.toArray());
  }
}
