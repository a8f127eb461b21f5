package io.mpxyd.conformance.raw;

import static io.mpxyd.protocol.mix.PairAttribute.ACCESS_FLAGS;
import static io.mpxyd.protocol.mix.PairAttribute.AV;
import static io.mpxyd.protocol.mix.PairAttribute.DEST_QPN;
import static io.mpxyd.protocol.mix.PairAttribute.MAX_DEST_RD_ATOMIC;
import static io.mpxyd.protocol.mix.PairAttribute.MAX_QP_RD_ATOMIC;
import static io.mpxyd.protocol.mix.PairAttribute.MIN_RNR_TIMER;
import static io.mpxyd.protocol.mix.PairAttribute.PATH_MTU;
import static io.mpxyd.protocol.mix.PairAttribute.PKEY_INDEX;
import static io.mpxyd.protocol.mix.PairAttribute.PORT;
import static io.mpxyd.protocol.mix.PairAttribute.RETRY_CNT;
import static io.mpxyd.protocol.mix.PairAttribute.RNR_RETRY;
import static io.mpxyd.protocol.mix.PairAttribute.RQ_PSN;
import static io.mpxyd.protocol.mix.PairAttribute.SQ_PSN;
import static io.mpxyd.protocol.mix.PairAttribute.STATE;
import static io.mpxyd.protocol.mix.PairAttribute.TIMEOUT;

import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPair;
import io.mpxyd.protocol.mix.MixPairState;
import io.mpxyd.protocol.mix.MixRingQp;
import java.util.List;

/** A numbered pair, with a completion queue for each side. */
public final class NumberedRawPair extends Pair {
  /** One side. */
  public record Queue(ClientRing ring, Completions completions) {}

  public final NumberedClient owner;
  public final int number;
  public final Queue sends;
  public final Queue receives;
  private int token;

  NumberedRawPair(NumberedClient owner, Message created, int token, Queue sends, Queue receives) {
    super(owner.raw, (int) created.get(MixRingQp.QP_ID));
    this.owner = owner;
    this.token = token;
    this.sends = sends;
    this.receives = receives;
    number = (int) created.get(MixPair.NUMBER);
  }

  /** Takes both from RESET to RTS. */
  public static void join(NumberedRawPair one, NumberedRawPair other) {
    one.start(other);
    other.start(one);
  }

  public Message step(int state, int mask) {
    return Message.of(MixOp.PAIR_MODIFY)
        .with(MixPairState.QP_ID, id)
        .with(MixPairState.MASK, STATE | mask)
        .with(MixPairState.STATE, state);
  }

  public Message toInit() {
    return step(MixPairState.INIT, PKEY_INDEX | PORT | ACCESS_FLAGS)
        .with(MixPairState.ACCESS, NumberedClient.ALL_ACCESS);
  }

  /** It names nobody until it is given a LID or a GID. */
  public Message toRtr(int peer) {
    return step(
            MixPairState.RTR,
            AV | PATH_MTU | DEST_QPN | RQ_PSN | MAX_DEST_RD_ATOMIC | MIN_RNR_TIMER)
        .with(MixPairState.DEST_NUMBER, peer)
        .with(MixPairState.MIN_RNR_TIMER, 12);
  }

  /** It waits for ever, for its peer and for receives. */
  public Message toRts() {
    return step(MixPairState.RTS, TIMEOUT | RETRY_CNT | RNR_RETRY | SQ_PSN | MAX_QP_RD_ATOMIC)
        .with(MixPairState.RNR_RETRY, 7);
  }

  public NumberedRawPair modify(Message step) {
    client.session.call(step).expect(MixPairState.STATE, step.get(MixPairState.STATE));
    return this;
  }

  /** From RESET to RTR. */
  public NumberedRawPair name(NumberedRawPair peer) {
    return modify(toInit())
        .modify(toRtr(peer.number).with(MixPairState.DEST_GID, 0, peer.owner.gid));
  }

  /** From RESET to RTS. */
  public NumberedRawPair start(NumberedRawPair peer) {
    return name(peer).modify(toRts());
  }

  /** From RESET to RTS, for a connection through a port. */
  public NumberedRawPair startUnnamed() {
    return modify(toInit()).modify(toRtr(0)).modify(toRts());
  }

  public void reset() {
    token ^= 1 << 30;
    modify(step(MixPairState.RESET, 0).with(MixPairState.TOKEN, token));
  }

  public void expectState(int state) {
    client.session.call(step(0, 0).with(MixPairState.MASK, 0)).expect(MixPairState.STATE, state);
  }

  @Override
  public Posted post(Work work) {
    return sideOf(work).ring().post(work);
  }

  public Posted postSolicited(Work work) {
    Posted posted = sends.ring().stage(work);
    sends
        .ring()
        .slot(posted)
        .put(WorkSlot.OPCODE + 1, (byte) (WorkSlot.SIGNALLED | WorkSlot.SOLICITED));
    sends.ring().publish();
    return posted;
  }

  /** Checks that a SEND between keyed regions arrives. */
  public void expectDeliveryTo(NumberedRawPair peer) {
    Span room = peer.owner.keyed(100);
    Posted receive = peer.post(Work.receive(room));
    Span data = owner.keyed(100).fill(number);
    Posted send = post(Work.send(data));
    expectSuccess(send);
    peer.expectReceipt(receive, send.work());
    room.expect("the receive", data.bytes());
  }

  @Override
  public void expectNoMore() {
    client.session.roundTrip();
    Expect.same("the completions of sends", List.of(), sends.completions().untaken());
    Expect.same("the completions of receives", List.of(), receives.completions().untaken());
  }

  @Override
  public Entry completion(Posted posted, int kind) {
    Entry entry =
        sideOf(posted.work())
            .completions()
            .take("the completion of position " + posted.position(), any -> true);
    Expect.that("the next entry", entry.kind() == kind, "kind " + kind, entry);
    Expect.equal("a completion's token", token, entry.token());
    Expect.equal("a completion's id", posted.id(), entry.id());
    Expect.equal("a completion's position", posted.position(), entry.position());
    return entry;
  }

  @Override
  void expectEstablishedEntry() {
    // It has none, as the check of its first completion shows.
  }

  private Queue sideOf(Work work) {
    return work.isReceive() ? receives : sends;
  }
}
