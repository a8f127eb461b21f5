package io.mpxyd.conformance.socket;

import io.mpxyd.conformance.raw.Entry;
import io.mpxyd.conformance.raw.Handle;
import io.mpxyd.conformance.raw.NumberedClient;
import io.mpxyd.conformance.raw.NumberedRawPair;
import io.mpxyd.conformance.raw.Pair;
import io.mpxyd.conformance.raw.Posted;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.raw.RingPair;
import io.mpxyd.conformance.raw.Span;
import io.mpxyd.conformance.raw.Work;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.Mix;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.List;

/** Two connected pairs, each of a client of its own. */
record Duet<P extends Pair>(P near, P far) {
  static final int ALL_RIGHTS = Mix.RIGHT_READ | Mix.RIGHT_WRITE | Mix.RIGHT_ATOMIC;

  static Duet<RingPair> open(Trial trial) {
    return join(RawClient.open(trial).pair(), RawClient.open(trial).pair());
  }

  /** In RESET. */
  static Duet<NumberedRawPair> unconnected(Trial trial) {
    return new Duet<>(NumberedClient.open(trial).pair(), NumberedClient.open(trial).pair());
  }

  static Duet<NumberedRawPair> numbered(Trial trial) {
    Duet<NumberedRawPair> duet = unconnected(trial);
    NumberedRawPair.join(duet.near, duet.far);
    duet.near.expectDeliveryTo(duet.far);
    return duet;
  }

  static <P extends Pair> Duet<P> join(P near, P far) {
    RawClient.join(near, far);
    return new Duet<>(near, far);
  }

  /** Of the near side. */
  Span data(int bytes) {
    return near.client.allocate(bytes).fill(bytes);
  }

  /** Zeroed, on the far side. */
  Span room(int bytes) {
    return far.client.allocate(bytes);
  }

  Handle grant(Span span) {
    return far.client.grant(span, ALL_RIGHTS);
  }

  /** Checks that a SEND arrives whole, and changes nothing after its end. */
  void expectDelivery(Work send) {
    Span room = room(send.length() + 1);
    Posted receive = far.post(Work.receive(room));
    near.expectSuccess(near.post(send));
    far.expectReceipt(receive, send);
    room.expect("the receive", Arrays.copyOf(bytesOf(send.spans()), room.length()));
  }

  void expectWorking() {
    expectDelivery(Work.send(data(5)));
  }

  void expectEnded(Cause cause) {
    near.expectEnded(cause);
    far.expectEnded(cause);
  }

  /** Checks that the request fails, and ends the connection. */
  void expectFailure(Work work, int status, Cause cause) {
    Entry entry = near.expectFailure(near.post(work), status);
    Expect.that("a refused request", !entry.mayHaveTakenEffect(), "no flag 2", entry);
    expectEnded(cause);
  }

  static byte[] bytesOf(List<Span> spans) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    spans.forEach(span -> bytes.writeBytes(span.bytes()));
    return bytes.toByteArray();
  }
}
