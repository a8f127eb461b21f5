package io.mpxyd.conformance.raw;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.protocol.mix.MixRingQp;
import java.util.List;

/** A queue pair with shared rings. */
public final class RingPair extends Pair {
  public final ClientRing sends;
  public final ClientRing receives;
  public final Completions completions;
  private final int token;

  /** The request is a RING_QP_CREATE that describes the rest. */
  RingPair(
      RawClient client,
      Message request,
      ClientRing sends,
      ClientRing receives,
      Completions completions) {
    super(client, (int) client.session.call(request).get(MixRingQp.QP_ID));
    this.sends = sends;
    this.receives = receives;
    this.completions = completions;
    token = (int) request.get(MixRingQp.TOKEN);
  }

  @Override
  public Posted post(Work work) {
    return (work.isReceive() ? receives : sends).post(work);
  }

  /** Checks that its next entry is the one for its end, and returns that. */
  public Entry expectLastEntry() {
    Entry entry = completions.take("the ENDED entry", each -> each.token() == token);
    Expect.that(
        "the last entry", entry.kind() == CompletionSlot.KIND_ENDED, "kind 17, ENDED", entry);
    return entry;
  }

  @Override
  public void expectNoMore() {
    expectLastEntry();
    client.session.roundTrip();
    Expect.same(
        "entries after the last",
        List.of(),
        completions.untaken().stream().filter(each -> each.token() == token).toList());
  }

  @Override
  Entry completion(Posted posted, int kind) {
    boolean otherSideSends = posted.work().isReceive();
    Entry entry =
        completions.take(
            "the completion of position " + posted.position(),
            each ->
                each.token() == token
                    && !(otherSideSends ? each.isForSend() : each.isForReceive()));
    Expect.that("the next entry", entry.kind() == kind, "kind " + kind, entry);
    Expect.equal("a completion's id", posted.id(), entry.id());
    Expect.equal(
        "a completion's position", posted.position(), Integer.toUnsignedLong(entry.position()));
    return entry;
  }

  @Override
  void expectEstablishedEntry() {
    Expect.same(
        "the pair's first entry",
        new Entry(0, 0, token, 0, 0, CompletionSlot.KIND_ESTABLISHED, 0, 0),
        completions.take("the ESTABLISHED entry", each -> each.token() == token));
  }
}
