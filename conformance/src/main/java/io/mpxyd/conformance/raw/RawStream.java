package io.mpxyd.conformance.raw;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.ByteRing;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.Ring;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStream;
import java.nio.ByteBuffer;

/** One end of a stream. It rings the doorbell for every move. */
public final class RawStream extends Party {
  public final Ring out;
  public final Ring in;
  public ByteRing outRing;
  public ByteRing inRing;
  public long written;

  /** Where the other side's position is: our own header, or on one host the peer's. */
  public Ring source;

  /** Of the latest STREAM_MEMORY. */
  public int peersDescriptor;

  private final int outBit;
  private final int inBit;
  private long read;

  private RawStream(RawClient client, Message created, Memory memory) {
    super(client, (int) created.get(MixStream.QP_ID));
    outBit = (int) created.get(MixStream.OUT_BIT);
    inBit = (int) created.get(MixStream.IN_BIT);
    out = ByteRing.header(memory, ByteRing.OUT_HEADER_AT);
    in = ByteRing.header(memory, ByteRing.IN_HEADER_AT);
    outRing = ByteRing.first(memory, ByteRing.OUT_AT);
    inRing = ByteRing.first(memory, ByteRing.IN_AT);
    source = in;
  }

  public static RawClient client(Trial trial) {
    return RawClient.openWithRings(trial, Mix.CAN_STREAM);
  }

  public static RawStream create(RawClient client, int flags) {
    Memory memory = send(client, createRequest(client, flags));
    return new RawStream(client, client.session.response(MixOp.STREAM_CREATE), memory);
  }

  public static Message createRequest(RawClient client, int flags) {
    return Message.of(MixOp.STREAM_CREATE, flags)
        .with(MixStream.SIZE, ByteRing.STREAM_BYTES)
        .with(MixStream.OUT_BIT, client.takeBit())
        .with(MixStream.IN_BIT, client.takeBit());
  }

  /** Sends the request with new memory of the size that it states. */
  public static Memory send(RawClient client, Message request) {
    SealedMemory.Created created = client.createMemory((int) request.get(MixStream.SIZE));
    try {
      client.session.send(request, created.descriptor());
    } finally {
      C.close(created.descriptor());
    }
    return created.memory();
  }

  public Message growRequest(int direction, int size) {
    return Message.of(MixOp.STREAM_GROW, direction)
        .with(MixStream.QP_ID, id)
        .with(MixStream.SIZE, size);
  }

  public ByteRing grow(int direction, int size) {
    Memory memory = send(client, growRequest(direction, size));
    client.session.response(MixOp.STREAM_GROW);
    return ByteRing.grown(memory);
  }

  /** Moves to a larger ring, with what has been written from that position on. */
  public void moveTo(ByteRing larger, long from) {
    larger.succeed(outRing, from, written);
    outRing = larger;
    produce(larger.word(written, false));
  }

  /** On one host: takes the event with the peer's first memory, or a larger ring of its. */
  public void meet(int size) {
    client
        .session
        .event(MixOp.STREAM_MEMORY, each -> each.get(MixStream.QP_ID) == id)
        .expect(MixStream.SIZE, size);
    peersDescriptor = client.session.wire().takeDescriptor();
    Memory peers = client.view(peersDescriptor, size);
    if (size == ByteRing.STREAM_BYTES) {
      source = ByteRing.header(peers, ByteRing.OUT_HEADER_AT);
      inRing = ByteRing.first(peers, ByteRing.OUT_AT);
    } else {
      inRing = ByteRing.grown(peers);
    }
  }

  public void write(byte[] bytes) {
    outRing.put(written, ByteBuffer.wrap(bytes), 0, bytes.length);
    written += bytes.length;
    produce(outRing.word(written, false));
  }

  public void produce(long word) {
    out.produce(word);
    client.ringDoorbell(outBit);
  }

  public void release(long position) {
    in.release(position);
    client.ringDoorbell(inBit);
  }

  /** Checks the next bytes, in the ring that it has, and releases them. */
  public void expectBytes(byte[] expected) {
    read += expected.length;
    client.session.await(
        "the stream's next bytes",
        () ->
            ByteRing.positionOf(source.produced()) >= read
                && ByteRing.growthOf(source.produced()) == inRing.growth);
    byte[] seen = new byte[expected.length];
    inRing.get(read - seen.length, ByteBuffer.wrap(seen), 0, seen.length);
    Expect.bytes("the stream's bytes", expected, seen);
    release(read);
  }

  public void expectEndOfBytes() {
    client.session.await("the stream's end", () -> source.produced() == inRing.word(read, true));
  }

  @Override
  void expectEstablishedEntry() {
    // A stream has no completion queue.
  }
}
