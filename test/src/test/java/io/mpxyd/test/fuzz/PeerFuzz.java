package io.mpxyd.test.fuzz;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.link.ControlFrame;
import io.mpxyd.protocol.link.Datagram;
import io.mpxyd.protocol.link.FrameLayouts;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.link.RunFrame;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.Ending;
import io.mpxyd.protocol.mcm.McmFeed;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.McmNumbers;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.Wr;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixOp;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;

/** What a peer with the cluster key can send, and a stranger without it. */
final class PeerFuzz {
  private static final List<MixOp> CM_CALLS =
      List.of(
          MixOp.RING_QP_CREATE,
          MixOp.CM_ACCEPT,
          MixOp.CM_REJECT,
          MixOp.DISCONNECT,
          MixOp.QP_FREE,
          MixOp.LISTEN_FREE,
          MixOp.LISTEN);

  /** The bystanders have the first two. */
  private static final int CONNECTION = 3;

  private final Rig rig;
  private final Input input;
  private final Program victim;
  private final Pipe link;
  private int wrs;
  private int wcs;

  private PeerFuzz(Rig rig, Input input) {
    this.rig = rig;
    this.input = input;
    victim = rig.program(rig.near);
    rig.connect(victim, rig.program(rig.far), Rig.FAR);
    link = rig.takeOverLink();
  }

  static void linkFrames(Input input) {
    run(input, PeerFuzz::frameStep);
  }

  static void mcm(Input input) {
    run(input, PeerFuzz::cmStep);
  }

  private static void run(Input input, Consumer<PeerFuzz> step) {
    try (Rig rig = new Rig()) {
      PeerFuzz fuzz = new PeerFuzz(rig, input);
      while (input.hasMore()) {
        step.accept(fuzz);
        rig.turn();
      }
    }
  }

  private void frameStep() {
    switch (input.below(32)) {
      case 0 -> link.inject(input.bytes(input.below(64)));
      case 1 -> greet();
      case 2 -> rig.pass(100L * input.below(256));
      case 3 -> link.setFull(input.flag());
      case 4 ->
          victim.socket.send(
              victim.request(
                  input.of(List.of(MixOp.GRANT_CLOSE, MixOp.MR_FREE, MixOp.DISCONNECT))));
      case 5 ->
          send(
              0,
              frame ->
                  LinkFrames.putEcho(
                      frame, 0, 0, LinkFrames.PING + input.below(2), input.number()));
      case 6, 7 -> send(0, frame -> LinkFrames.putTail(frame, 0, connection(), input.below(9)));
      case 8, 9, 10, 11, 12, 13, 14, 15 -> victim.work(1, input);
      case 16, 17, 18, 19, 20, 21 -> sendWc();
      default -> sendWr();
    }
  }

  private void cmStep() {
    switch (input.below(16)) {
      case 0 -> rig.pass(100L * input.below(256));
      case 1 -> victim.work(1, input);
      case 2 -> sendWr();
      case 13 -> offerFeed();
      case 14 -> sendDatagrams();
      case 15 ->
          send(
              0,
              frame ->
                  new ControlFrame.Annex(ByteBuffer.allocate(Limits.ANNEX_BYTES)).put(frame, 0));
      case 3 -> victim.socket.send(victim.connect(Rig.FAR, 1));
      case 4, 5, 6, 7, 8 -> victim.socket.send(victim.request(input.of(CM_CALLS)));
      default -> sendCm();
    }
  }

  private void greet() {
    ByteBuffer hello = LinkHello.LAYOUT.allocate();
    LinkHello.MAGIC.put(hello, LinkFrames.MAGIC);
    LinkHello.MAX_VER.put(hello, LinkFrames.VERSION);
    LinkHello.KEY.put(hello, rig.near.fabrics().tcp().settings().signingKey());
    input.spoil(hello, 0, LinkHello.LAYOUT);
    rig.settle(); // The real peer may be dialling again.
    long links = rig.near.counters().get(Counter.LINKS_OPENED);
    Pipe stranger = rig.stranger();
    stranger.inject(hello);
    stranger.inject(input.bytes(input.below(64)));
    rig.settle();
    Rig.require(rig.near.counters().get(Counter.LINKS_OPENED) == links, "a stranger has a link");
  }

  private void sendWr() {
    Wr wr = new Wr();
    wr.slot = (int) input.mostly(++wrs % 8) & 0xffff;
    wr.opcode = (int) input.mostly(input.below(Opcode.RECEIVE)) & 0xff;
    wr.first = input.below(4) != 3;
    wr.last = input.below(4) != 3;
    wr.solicited = wr.slot % 3 == 0;
    wr.wcTail = (int) input.mostly(0) & 0xffff;
    wr.length = (int) input.mostly(input.of(List.of(8, 0, 300, 4096)));
    wr.total = (int) input.mostly(2L * wr.length);
    wr.remoteAddress = input.mostly(64);
    wr.key = (int) input.mostly(victim.key);
    if (input.below(4) == 3) {
      sendRun(wr, ((int) input.mostly(2) & 0xff) + 1);
    } else {
      send(wr.payloadBytes(), frame -> LinkFrames.putWr(frame, 0, connection(), wr));
    }
  }

  /** So many like that one. Unless it is a first segment, each has a length of its own. */
  private void sendRun(Wr like, int count) {
    wrs += count - 1;
    int length = like.length & 0x7f;
    int payloadBytes = Opcode.carriesData(like.opcode) ? count * length : 0;
    int tableAt = RunFrame.HEADER_BYTES + payloadBytes;
    ByteBuffer frame = ByteBuffer.allocate(tableAt + 4 + count * 18).position(tableAt);
    frame.putInt(RunFrame.group(like.opcode, count, like.first ? length : 0));
    for (int i = 0; i < count && !like.first; i++) {
      frame.putChar((char) input.mostly(length));
    }
    for (int i = 0; i < count && Opcode.hasImmediate(like.opcode); i++) {
      frame.putInt(i);
    }
    for (int i = 0; i < count && !Opcode.isSend(like.opcode); i++) {
      frame.putLong(like.remoteAddress + i).putInt(like.key);
    }
    RunFrame.putHeader(frame, 0, connection(), like.slot, count, like.wcTail);
    RunFrame.putSizes(frame, 0, payloadBytes, frame.position() - tableAt);
    input.spoil(frame, 0, FrameLayouts.RUN);
    inject(frame, frame.position());
  }

  private void sendWc() {
    Wc wc = new Wc();
    wc.slot = (int) input.mostly(++wcs % 8) & 0xffff;
    wc.flags = input.flag() ? input.below(32) : 0;
    wc.wrTail = (int) input.mostly(wcs % 8) & 0xffff;
    wc.status = (int) input.mostly(0) & 0xff;
    wc.credits = (int) input.number();
    wc.length = wc.has(Wc.DATA) ? (int) input.mostly(input.of(List.of(8, 0, 300, 4096))) : 0;
    send(wc.length, frame -> LinkFrames.putWc(frame, 0, connection(), wc));
  }

  private void sendCm() {
    long ours = MixConnect.CONNECTION_ID.getLong(victim.socket.latest(MixOp.CONNECT));
    Ending ending = new Ending(input.of(List.of(Cause.values())), input.number(), input.flag());
    CmMessage message =
        new CmMessage(
            input.of(List.of(CmOp.values())),
            input.flag() ? ours : input.below(3),
            new CmMessage.End(1, input.below(3)),
            new CmMessage.End(victim.port, input.flag() ? 0 : CONNECTION + input.below(4)),
            0,
            new CmMessage.Rings((int) input.mostly(7), (int) input.mostly(7)),
            ByteBuffer.wrap(ending.encode()));
    send(
        0,
        frame -> {
          int end = LinkFrames.putCm(frame, 0, message);
          input.spoil(frame, end - McmMsg.LAYOUT.size(), McmMsg.LAYOUT);
          return end;
        });
  }

  private int connection() {
    return (int) input.mostly(CONNECTION);
  }

  /** The frame comes in two pieces, with a turn between them. A vast payload is cut short. */
  private void offerFeed() {
    ByteBuffer feed = McmFeed.LAYOUT.allocate();
    McmNumbers.TARGET.put(feed, McmFeed.TARGET);
    input.spoil(feed, 0, McmFeed.LAYOUT);
    CmMessage request =
        new CmMessage(
            CmOp.REQ,
            input.number(),
            new CmMessage.End(1, 1000 + input.below(4)),
            new CmMessage.End(0, 0),
            1000,
            new CmMessage.Rings(1, 1),
            feed);
    send(0, frame -> LinkFrames.putCm(frame, 0, request));
  }

  /** For the first feed that was offered, if no other connection came before it. */
  private void sendDatagrams() {
    int bytes = input.of(List.of(0, 1, Datagram.BYTES, 300, 5000));
    int connection = (int) input.mostly(CONNECTION + 1);
    send(
        bytes,
        frame -> {
          int at = LinkFrames.putDatagrams(frame, 0, connection, (char) input.mostly(bytes));
          input.spoil(frame, at, Datagram.LAYOUT);
          return at;
        });
  }

  private void send(int payloadBytes, ToIntFunction<ByteBuffer> header) {
    int payload = Math.max(0, Math.min(payloadBytes, 5000));
    byte[] bytes = new byte[LinkFrames.MAX_HEADER_BYTES + payload];
    Arrays.fill(bytes, (byte) 1);
    ByteBuffer frame = ByteBuffer.wrap(bytes);
    inject(frame, header.applyAsInt(frame) + payload);
  }

  private void inject(ByteBuffer frame, int length) {
    int cut = Math.min(length, input.below(64));
    link.inject(frame.slice(0, cut));
    rig.turn();
    link.inject(frame.slice(cut, length - cut));
  }
}
