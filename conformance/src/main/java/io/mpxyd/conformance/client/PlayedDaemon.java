package io.mpxyd.conformance.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Patience;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Mismatch;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixMr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixOpen;
import io.mpxyd.protocol.mix.MixPz;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.mix.MixText;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Answers the requests of a client that runs the scenario. */
final class PlayedDaemon {
  /** Ids are large, and no two of their bytes are alike. */
  static final int PAIR = 0xf1e2d3c4;

  private static final long ZONE = 0x8192a3b4c5d6e7f8L;
  private static final int QUEUE = 0x95867768;
  private static final int FIRST_REGION = 0x7a6b5c00;

  final ClientSocket socket;
  final ClientMemory memory;

  private final Trial trial;
  private int nextRegion = FIRST_REGION;
  private long capabilities;
  private boolean open;
  private @Nullable MixOp refused;
  private int refusal;
  private ClientMemory.@Nullable Watched completions;
  private @Nullable PlayedPeer peer;
  private boolean connecting;
  private @Nullable Message disconnect;
  private boolean leaving;

  PlayedDaemon(Trial trial) throws IOException {
    this.trial = trial;
    memory = new ClientMemory(trial);
    socket = new ClientSocket(trial);
  }

  void refuse(MixOp op, int status) {
    refused = op;
    refusal = status;
  }

  PlayedPeer awaitConnect() {
    await("CONNECT", () -> connecting);
    return Objects.requireNonNull(peer);
  }

  Message awaitDisconnect() {
    await("DISCONNECT", () -> disconnect != null);
    return Objects.requireNonNull(disconnect)
        .expect(MixDisconnect.QP_ID, Integer.toUnsignedLong(PAIR));
  }

  void hangUp() {
    socket.wire.close();
  }

  /** Meanwhile the client may free what it has. */
  void expectExit(int status) {
    leaving = true;
    await("the command to exit", () -> !socket.command.isAlive());
    socket.command.expectExit(status, Duration.ZERO);
  }

  /** Serves requests until the condition holds. */
  void await(String what, BooleanSupplier condition) {
    Patience patience = new Patience(trial.patience());
    while (!condition.getAsBoolean()) {
      Optional<Message> request = socket.poll();
      if (request.isPresent()) {
        serve(request.get());
      } else {
        Expect.that("the command", leaving || socket.command.isAlive(), what, socket.command);
        patience.pause(what);
      }
    }
  }

  private void serve(Message request) {
    MixOp op = MixOp.of(MixHdr.OP.get(request.bytes())).orElseThrow();
    boolean opening = op == MixOp.HELLO || op == MixOp.IA_OPEN;
    Expect.that(
        "the next request",
        open != opening,
        open ? "no second opening" : "HELLO or IA_OPEN",
        request);
    int descriptor = socket.wire.takeDescriptor();
    Expect.that(request.name(), descriptor < 0 || op == MixOp.REGION_MAP, "no descriptor", "one");
    if (op == refused) {
      explain(op);
      respond(request.resized(MixHdr.LAYOUT.size()).with(MixHdr.STATUS, refusal));
      return;
    }
    switch (op) {
      case HELLO -> greet(request);
      case IA_OPEN -> {
        open = true;
        respond(request.with(MixOpen.NAME, "played").with(MixOpen.PORT, 1));
      }
      case PZ_CREATE -> respond(request.with(MixPz.IB_PD, ZONE));
      case REGION_MAP -> map(request, descriptor);
      case DOORBELL_OPEN -> openDoorbell(request);
      case RING_CQ_CREATE -> {
        completions = memory.ring(request, MixQueue.RING_AT, CompletionSlot.BYTES);
        respond(request.with(MixQueue.ID, QUEUE));
      }
      case RING_QP_CREATE -> createPair(request);
      case CONNECT -> connect(request);
      case DISCONNECT -> disconnect = request;
      case QP_FREE, CQ_FREE, PZ_FREE -> respond(request);
      case MR_FREE -> {
        memory.free((int) request.get(MixMr.MR_ID));
        respond(request.resized(MixHdr.LAYOUT.size()));
      }
      default ->
          throw new Mismatch("the next request", "one that the scenario needs", request.toString());
    }
  }

  private void greet(Message hello) {
    Expect.that(
        "the versions of HELLO",
        hello.get(MixHello.MIN_VER) <= Mix.VERSION && hello.get(MixHello.MAX_VER) >= Mix.VERSION,
        "a range with 5 in it",
        hello);
    capabilities = hello.get(MixHello.CAPABILITIES) & (Mix.CAN_USE_RINGS | Mix.CAN_PICK_PORT);
    respond(
        hello
            .with(MixHello.MIN_VER, Mix.VERSION)
            .with(MixHello.MAX_VER, Mix.VERSION)
            .with(MixHello.CAPABILITIES, capabilities));
  }

  private void map(Message request, int descriptor) {
    int id = nextRegion++;
    memory.map(id, descriptor, request.get(MixRegion.SIZE));
    respond(request.with(MixRegion.REGION_ID, id));
    Message ready = Message.of(MixOp.REGION_READY).with(MixRegion.REGION_ID, id);
    if (refused == MixOp.REGION_READY) {
      memory.free(id);
      explain(MixOp.REGION_MAP);
      ready.with(MixHdr.STATUS, refusal);
    }
    socket.send(ready);
  }

  private void openDoorbell(Message request) {
    Expect.that(
        "DOORBELL_OPEN", (capabilities & Mix.CAN_USE_RINGS) != 0, "the capability RINGS", "none");
    try {
      int doorbell = memory.openDoorbell(request);
      socket.send(request.with(MixHdr.FLAGS, Mix.RESPONSE), doorbell);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private void createPair(Message request) {
    request
        .expect(MixRingQp.ZONE, ZONE)
        .expect(MixRingQp.CQ_ID, Integer.toUnsignedLong(QUEUE))
        .expect(MixRingQp.SRQ_ID, 0);
    peer =
        new PlayedPeer(
            this,
            (int) request.get(MixRingQp.TOKEN),
            memory.ring(request, MixRingQp.SEND_RING_AT, WorkSlot.SEND_BYTES),
            memory.ring(request, MixRingQp.RECV_RING_AT, WorkSlot.RECEIVE_BYTES),
            Objects.requireNonNull(completions));
    respond(request.with(MixRingQp.QP_ID, PAIR));
  }

  private void connect(Message request) {
    byte[] data = "scenario".getBytes(UTF_8);
    request
        .expect(MixConnect.QP_ID, Integer.toUnsignedLong(PAIR))
        .expect(MixConnect.DAEMON_PORT, 0)
        .expect(MixConnect.PORT, 7000)
        .expect(MixConnect.P_SIZE, data.length)
        .expect(MixConnect.P_DATA, 0, data);
    respond(request.with(MixConnect.CONNECTION_ID, ZONE >>> 1));
    connecting = true;
  }

  private void explain(MixOp failed) {
    socket.send(
        Message.of(MixOp.ERROR_TEXT, failed.code)
            .with(MixHdr.STATUS, refusal)
            .with(MixText.TEXT, "the suite refuses this"));
  }

  private void respond(Message response) {
    socket.send(response.with(MixHdr.VER, Mix.VERSION).with(MixHdr.FLAGS, Mix.RESPONSE));
  }
}
