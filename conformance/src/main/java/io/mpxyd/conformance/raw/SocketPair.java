package io.mpxyd.conformance.raw;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.MixSge;
import io.mpxyd.protocol.mcm.MixWc;
import io.mpxyd.protocol.mcm.MixWr;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCq;
import io.mpxyd.protocol.mix.MixDtoComp;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixQp;
import io.mpxyd.protocol.mix.MixQpAttr;
import io.mpxyd.protocol.mix.MixSr;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/** A queue pair that posts on the socket. */
public final class SocketPair extends Pair {
  private static final long CONTEXT = 0x8899aabbccddee00L;
  private static final int SIGNALLED = 2;
  private static final int WITH_IMMEDIATE = 2;

  public final int sendQueue;
  public final int receiveQueue;

  private final Map<Integer, Queue<Entry>> arrived = new HashMap<>();

  private SocketPair(RawClient client, int sendQueue, int receiveQueue, int depth) {
    super(
        client,
        (int)
            client
                .session
                .call(request(client, sendQueue, receiveQueue, depth))
                .get(MixQpAttr.QP_ID, MixQp.QP_T_AT));
    this.sendQueue = sendQueue;
    this.receiveQueue = receiveQueue;
  }

  /** On a client of its own, with a completion queue for each side. */
  public static SocketPair open(Trial trial, int depth) {
    RawClient client = RawClient.open(trial, Mix.CAN_PICK_PORT);
    return new SocketPair(client, createQueue(client), createQueue(client), depth);
  }

  public static Message request(RawClient client, int sendQueue, int receiveQueue, int depth) {
    return Message.of(MixOp.QP_CREATE, (int) client.zone)
        .with(MixQpAttr.MAX_SEND_WR, MixQp.QP_T_AT, depth)
        .with(MixQpAttr.SCQ_ID, MixQp.QP_T_AT, sendQueue)
        .with(MixQpAttr.MAX_RECV_WR, MixQp.QP_R_AT, depth)
        .with(MixQpAttr.RCQ_ID, MixQp.QP_R_AT, receiveQueue);
  }

  @Override
  public Posted post(Work work) {
    Posted posted = prepare(work);
    client.session.send(describe(posted));
    return posted;
  }

  public Posted prepare(Work work) {
    return new Posted(work, client.nextRequestId(), 0);
  }

  public Message describe(Posted posted) {
    Work work = posted.work();
    Message message =
        Message.of(work.isReceive() ? MixOp.RECV : MixOp.SEND)
            .with(MixSr.QP_ID, id)
            .with(MixWr.WR_ID, MixSr.WR_AT, posted.id())
            .with(MixWr.NUM_SGE, MixSr.WR_AT, work.spans().size())
            .with(MixWr.OPCODE, MixSr.WR_AT, work.isReceive() ? 0 : work.opcode())
            .with(MixWr.SEND_FLAGS, MixSr.WR_AT, work.signalled() ? SIGNALLED : 0)
            .with(MixWr.IMM_DATA, MixSr.WR_AT, work.immediate())
            .with(MixWr.REMOTE_ADDR, MixSr.WR_AT, work.remote().address())
            .with(MixWr.RKEY, MixSr.WR_AT, work.remote().key());
    int at = MixSr.SGE_AT;
    for (Span span : work.spans()) {
      message
          .with(MixSge.ADDR, at, span.offset())
          .with(MixSge.LENGTH, at, span.length())
          .with(MixSge.LKEY, at, span.region());
      at += MixSge.LAYOUT.size();
    }
    return message;
  }

  /** The same SEND with those bytes after it, in place of its spans. */
  public static Message inline(Message send, byte[] payload) {
    Message longer =
        send.resized(send.size() + payload.length)
            .with(MixHdr.FLAGS, Mix.REQUEST | MixSr.INLINE)
            .with(MixSr.LEN, payload.length)
            .with(MixWr.NUM_SGE, MixSr.WR_AT, 0);
    longer.bytes().put(send.size(), payload);
    return longer;
  }

  @Override
  Entry completion(Posted posted, int kind) {
    Queue<Entry> entries = entriesOf(posted.work().isReceive() ? receiveQueue : sendQueue);
    while (entries.isEmpty()) {
      take(client.session.event(MixOp.DTO_EVENT));
    }
    Entry entry = entries.remove();
    Expect.equal("a completion's wr_id", posted.id(), entry.id());
    Expect.equal("a completion's opcode", verbsOpcode(kind), entry.kind());
    return entry;
  }

  @Override
  void expectEstablishedEntry() {
    // The event is all that there is.
  }

  @Override
  public void expectNoMore() {
    client.session.expectNoEvent(MixOp.DTO_EVENT);
    Expect.same(
        "further completions",
        List.of(),
        arrived.values().stream().flatMap(Queue::stream).toList());
  }

  private static int createQueue(RawClient client) {
    return (int)
        client
            .session
            .call(Message.of(MixOp.CQ_CREATE).with(MixCq.CQ_CTX, CONTEXT))
            .get(MixCq.CQ_ID);
  }

  private Queue<Entry> entriesOf(int queue) {
    return arrived.computeIfAbsent(queue, unused -> new ArrayDeque<>());
  }

  private void take(Message event) {
    long count = event.expect(MixDtoComp.CQ_CTX, CONTEXT).get(MixDtoComp.WC_CNT);
    Expect.that("wc_cnt", count >= 1 && count <= 4, "1 to 4", count);
    for (int i = 0; i < count; i++) {
      int at = MixDtoComp.WC_AT + i * MixWc.LAYOUT.size();
      event.expect(MixWc.QP_NUM, at, id);
      int flags =
          (event.get(MixWc.WC_FLAGS, at) == WITH_IMMEDIATE ? CompletionSlot.HAS_IMMEDIATE : 0)
              | (event.get(MixWc.VENDOR_ERR, at) == 1 ? CompletionSlot.DELIVERY_UNKNOWN : 0);
      entriesOf((int) event.get(MixDtoComp.CQ_ID))
          .add(
              new Entry(
                  event.get(MixWc.WR_ID, at),
                  event.get(MixWc.IMM_DATA, at),
                  0,
                  0,
                  (int) event.get(MixWc.BYTE_LEN, at),
                  (int) event.get(MixWc.OPCODE, at),
                  (int) event.get(MixWc.STATUS, at),
                  flags));
    }
  }

  private static int verbsOpcode(int kind) {
    return switch (kind) {
      case Opcode.SEND, Opcode.SEND_WITH_IMM -> 0;
      case Opcode.WRITE, Opcode.WRITE_WITH_IMM -> 1;
      case Opcode.READ -> 2;
      case Opcode.RECEIVE -> 128;
      default -> 129;
    };
  }
}
