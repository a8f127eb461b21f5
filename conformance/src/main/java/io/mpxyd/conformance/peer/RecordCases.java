package io.mpxyd.conformance.peer;

import io.mpxyd.conformance.link.Ends;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.link.Handshake;
import io.mpxyd.conformance.link.Link;
import io.mpxyd.conformance.link.Peer;
import io.mpxyd.conformance.link.Records;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.link.RecordCipher;
import io.mpxyd.protocol.mcm.CmOp;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;

/** Encrypted links. The suite's hello does not allow clear here, whatever the daemon's says. */
final class RecordCases {
  private static final byte[] NOTHING = new byte[0];

  private RecordCases() {}

  static void declare(Cases.Group alone) {
    alone.add(
        "LINK-37 LINK-38",
        "a link is encrypted if one hello does not allow clear",
        trial -> encrypted(trial).complete().expectOnlyService());
    alone.add("LINK-38", "a record can have the greatest length", RecordCases::longest);
    alone.add("LINK-39", "both directions change their keys", RecordCases::manyRecords);
    alone.add("LINK-40", "a record with a changed text is not acted on", trial -> flip(trial, 20));
    alone.add("LINK-40", "a record with a changed tag is not acted on", trial -> flip(trial, 1));
    alone.add(
        "LINK-40",
        "a missing record closes the link",
        trial -> closes(trial, first(record -> NOTHING)));
    alone.add(
        "LINK-40",
        "a repeated record closes the link",
        trial -> closes(trial, first(record -> join(record, record))));
    alone.add("LINK-40", "swapped records close the link", RecordCases::swap);
    alone.add(
        "LINK-40",
        "a record that is shorter than a tag closes the link",
        trial -> closes(trial, first(record -> join(new byte[] {0, 1, 0}, record))));
    alone.add("LINK-40", "a record with no text closes the link", RecordCases::empty);
  }

  private static Handshake encrypted(Trial trial) throws IOException {
    Handshake handshake = Peer.of(trial).dial();
    handshake.ours.with("features", 0);
    return handshake;
  }

  private static void longest(Trial trial) throws IOException {
    Link link = encrypted(trial).complete();
    link.send(Frame.pad(0, new byte[0xffff]));
    link.expectOnlyService();
  }

  private static void manyRecords(Trial trial) throws IOException {
    Link link = encrypted(trial).complete();
    for (int i = 0; i <= RecordCipher.RECORDS_PER_KEY; i++) {
      link.roundTrip();
    }
    link.expectOnlyService();
  }

  private static void flip(Trial trial, int fromEnd) throws IOException {
    Handshake handshake = encrypted(trial);
    Link link = handshake.complete();
    link.roundTrip();
    handshake.records().tamper =
        record -> {
          record[record.length - fromEnd] ^= 1;
          return record;
        };
    link.send(new Ends(handshake.peer, 0).ours(CmOp.REQ));
    link.expectClosed();
  }

  private static void swap(Trial trial) throws IOException {
    AtomicReference<byte[]> held = new AtomicReference<>(NOTHING);
    AtomicInteger count = new AtomicInteger();
    closes(
        trial,
        record ->
            count.getAndIncrement() == 0
                ? held.getAndSet(record)
                : join(record, held.getAndSet(NOTHING)));
  }

  private static void empty(Trial trial) throws IOException {
    Handshake handshake = encrypted(trial);
    Link link = handshake.complete();
    Records records = handshake.records();
    closes(link, records, first(record -> join(record, records.seal(NOTHING))));
  }

  private static void closes(Trial trial, UnaryOperator<byte[]> tamper) throws IOException {
    Handshake handshake = encrypted(trial);
    closes(handshake.complete(), handshake.records(), tamper);
  }

  /** Our heartbeat goes on, so it is not silence that closes it. */
  private static void closes(Link link, Records records, UnaryOperator<byte[]> tamper) {
    link.roundTrip();
    records.tamper = tamper;
    link.send(link.ping());
    link.send(link.ping());
    link.expectClosed();
  }

  private static UnaryOperator<byte[]> first(UnaryOperator<byte[]> tamper) {
    AtomicInteger count = new AtomicInteger();
    return record -> count.getAndIncrement() == 0 ? tamper.apply(record) : record;
  }

  private static byte[] join(byte[] one, byte[] other) {
    return ByteBuffer.wrap(Arrays.copyOf(one, one.length + other.length))
        .put(one.length, other)
        .array();
  }
}
