package io.mpxyd.conformance.raw;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;

/** A queue pair, however it posts. Each check of a completion covers all of its fields. */
public abstract class Pair extends Party {
  Pair(RawClient client, int id) {
    super(client, id);
  }

  public abstract Posted post(Work work);

  /** The next completion on that request's side, which must be for it and of that kind. */
  abstract Entry completion(Posted posted, int kind);

  /** Checks, after ENDED, that no completion is left. */
  public abstract void expectNoMore();

  /** Checks that a request of the send side succeeds. The value is an atomic's result. */
  public Entry expectSuccess(Posted posted) {
    return expect(posted, posted.work().opcode(), posted.work().length(), 0);
  }

  /** Checks that the peer's request takes this receive. */
  public Entry expectReceipt(Posted receive, Work sent) {
    int kind = Opcode.isSend(sent.opcode()) ? Opcode.RECEIVE : CompletionSlot.KIND_RECEIVE_WRITE;
    boolean immediate = Opcode.hasImmediate(sent.opcode());
    Entry entry =
        expect(receive, kind, sent.length(), immediate ? CompletionSlot.HAS_IMMEDIATE : 0);
    if (immediate) {
      Expect.equal(
          "the immediate", Integer.toUnsignedLong(sent.immediate()), entry.value() & 0xffffffffL);
    }
    return entry;
  }

  public Entry expectFailure(Posted posted, int status) {
    Entry entry = completion(posted, posted.work().opcode());
    Expect.equal("a completion's status", status, entry.status());
    Expect.equal("a failed completion's length", 0, entry.length());
    return entry;
  }

  private Entry expect(Posted posted, int kind, int length, int flags) {
    Entry entry = completion(posted, kind);
    Expect.equal("a completion's status", WcStatus.SUCCESS, entry.status());
    Expect.equal("a completion's length", length, entry.length());
    Expect.equal("a completion's flags", flags, entry.flags());
    return entry;
  }
}
