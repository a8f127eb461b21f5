package io.mpxyd.daemon.client;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.protocol.mcm.MixWc;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixDtoComp;
import io.mpxyd.protocol.mix.MixOp;
import java.nio.ByteBuffer;

/** The completion queue of a client without rings: it gathers completions into DTO_EVENTs. */
final class SocketQueue {
  private static final byte[] NO_COMPLETIONS =
      new byte[MixDtoComp.LAYOUT.size() - MixDtoComp.WC_AT];

  private static final int PER_EVENT = 4;
  private static final int WC_SEND = 0;
  private static final int WC_WRITE = 1;
  private static final int WC_READ = 2;
  private static final int WC_RECEIVE = 128;
  private static final int WC_RECEIVE_WRITE = 129;
  private static final int WC_WITH_IMMEDIATE = 2;

  /** The sides of pairs that report to it. */
  int users;

  private final Client client;
  private final ByteBuffer event = Mix.message(MixOp.DTO_EVENT);
  private int count;

  SocketQueue(Client client, int id, long context) {
    this.client = client;
    MixDtoComp.CQ_CTX.put(event, context);
    MixDtoComp.CQ_ID.put(event, id);
  }

  /** The outcome is as in a {@link CompletionSlot}. */
  void add(int pairId, long id, int outcome, int length, int immediate) {
    int at = MixDtoComp.WC_AT + count * MixWc.LAYOUT.size();
    boolean hasImmediate = CompletionSlot.has(outcome, CompletionSlot.HAS_IMMEDIATE);
    MixWc.WR_ID.put(event, at, id);
    MixWc.STATUS.put(event, at, CompletionSlot.status(outcome));
    MixWc.OPCODE.put(event, at, opcode(CompletionSlot.kind(outcome)));
    MixWc.VENDOR_ERR.put(
        event, at, CompletionSlot.has(outcome, CompletionSlot.DELIVERY_UNKNOWN) ? 1 : 0);
    MixWc.BYTE_LEN.put(event, at, length);
    MixWc.IMM_DATA.put(event, at, hasImmediate ? immediate : 0);
    MixWc.QP_NUM.put(event, at, pairId);
    MixWc.WC_FLAGS.put(event, at, hasImmediate ? WC_WITH_IMMEDIATE : 0);
    if (++count == PER_EVENT) {
      flush();
    }
  }

  void flush() {
    if (count > 0) {
      MixDtoComp.WC_CNT.put(event, count);
      client.send(event);
      event.put(MixDtoComp.WC_AT, NO_COMPLETIONS);
      count = 0;
    }
  }

  private static int opcode(int kind) {
    return switch (kind) {
      case Opcode.WRITE, Opcode.WRITE_WITH_IMM -> WC_WRITE;
      case Opcode.READ -> WC_READ;
      case Opcode.RECEIVE -> WC_RECEIVE;
      case CompletionSlot.KIND_RECEIVE_WRITE -> WC_RECEIVE_WRITE;
      default -> WC_SEND;
    };
  }
}
