package io.mpxyd.conformance.raw;

import static io.mpxyd.protocol.mix.PairAttribute.PKEY_INDEX;
import static io.mpxyd.protocol.mix.PairAttribute.PORT;
import static io.mpxyd.protocol.mix.PairAttribute.SQ_PSN;

import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.link.Datagram;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixAddress;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPairState;
import io.mpxyd.protocol.mix.PairAttribute;
import java.util.Arrays;

/** A datagram pair: a numbered pair's rings, with other steps, sends and completions. */
public record DatagramRawPair(NumberedRawPair pair) {
  public static final int QKEY = 0x1a2b3c4d;
  public static final int ROOM = Datagram.GRH_BYTES + Datagram.MTU;

  /** In RESET. */
  public static DatagramRawPair of(NumberedClient client) {
    ClientRing receives = client.raw.ring(RawClient.DEPTH, WorkSlot.RECEIVE_BYTES);
    return new DatagramRawPair(client.pair(MixOp.DATAGRAM_PAIR_CREATE, receives, 0));
  }

  /** In RTS, of a client of its own. */
  public static DatagramRawPair open(Trial trial) {
    return of(NumberedClient.open(trial)).start();
  }

  public Message toInit() {
    return pair.step(MixPairState.INIT, PKEY_INDEX | PORT | PairAttribute.QKEY)
        .with(MixPairState.ACCESS, QKEY);
  }

  public DatagramRawPair start() {
    pair.modify(toInit())
        .modify(pair.step(MixPairState.RTR, 0))
        .modify(pair.step(MixPairState.RTS, SQ_PSN));
    return this;
  }

  /** The pair with that number, on the daemon with that GID. */
  public Handle find(byte[] gid, int number) {
    Message found =
        pair.client.session.call(Message.of(MixOp.ADDRESS_FIND).with(MixAddress.GID, 0, gid));
    return new Handle((long) number << Integer.SIZE | found.get(MixHdr.REQ_ID), QKEY);
  }

  public Handle find(DatagramRawPair other) {
    return find(other.pair.owner.gid, other.pair.number);
  }

  public Work datagram(Handle target, int bytes) {
    return Work.of(Opcode.SEND, target, pair.client.allocate(bytes).fill(bytes));
  }

  public Work send(Work datagram) {
    pair.expectSuccess(pair.post(datagram));
    return datagram;
  }

  public Posted postReceive() {
    return pair.post(Work.receive(pair.owner.keyed(ROOM)));
  }

  /** Checks the completion but for its flags, and the payload. */
  public Entry expectReceipt(Posted receive, int lid, int source, byte[] payload) {
    Entry entry = pair.completion(receive, Opcode.RECEIVE);
    Expect.equal("a completion's status", WcStatus.SUCCESS, entry.status());
    Expect.equal(
        "a datagram's length", Datagram.GRH_BYTES + payload.length, entry.length() & 0xffff);
    Expect.equal("its sender's LID", lid, entry.length() >>> Short.SIZE);
    Expect.equal("its sender's number", source, entry.value() >>> Integer.SIZE);
    Span room = receive.work().spans().get(0);
    Span rest = room.part(Datagram.GRH_BYTES, room.length() - Datagram.GRH_BYTES);
    rest.expect("the payload", Arrays.copyOf(payload, rest.length()));
    return entry;
  }

  public Entry expectReceipt(Posted receive, DatagramRawPair sender, Work sent) {
    return expectReceipt(
        receive, sender.pair.owner.lid, sender.pair.number, sent.spans().get(0).bytes());
  }

  public void expectDeliveryTo(DatagramRawPair other) {
    other.expectReceipt(other.postReceive(), this, send(datagram(find(other), Datagram.MTU)));
  }
}
