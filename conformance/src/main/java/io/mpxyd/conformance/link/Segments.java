package io.mpxyd.conformance.link;

import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Opcode;

/** The WRs of a request that has at most one span, without their slot, connection and tail. */
public final class Segments {
  /** Memory that the suite's peer pretends to have. No two bytes are alike. */
  public static final Handle REMOTE = new Handle(0xf1e2d3c4b5a69788L, 0x8a796857);

  private Segments() {}

  public static Frame whole(Work work) {
    return of(work, 0, total(work));
  }

  public static Frame of(Work work, int from, int length) {
    boolean first = from == 0;
    boolean last = from + length == total(work);
    int opcode = work.opcode();
    Frame wr =
        Frame.wr((first ? LinkFrames.FIRST : 0) | (last ? LinkFrames.LAST : 0), opcode)
            .with("length", length);
    if (first && !last) {
      wr.with("total", total(work));
    }
    if (first && Opcode.hasImmediate(opcode)) {
      wr.with("immediate", work.immediate());
    }
    if (first && !Opcode.isSend(opcode)) {
      wr.with("address", work.remote().address()).with("key", work.remote().key());
    }
    if (first && Opcode.isAtomic(opcode)) {
      wr.with("operand", work.operand()).with("swap", work.swap());
    }
    return Opcode.carriesData(opcode) ? wr.carrying(bytes(work, from, length)) : wr;
  }

  static int total(Work work) {
    return Opcode.isAtomic(work.opcode()) ? 0 : work.length();
  }

  static byte[] bytes(Work work, int from, int length) {
    return length == 0 ? new byte[0] : work.spans().get(0).part(from, length).bytes();
  }
}
