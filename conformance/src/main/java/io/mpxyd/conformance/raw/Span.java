package io.mpxyd.conformance.raw;

import io.mpxyd.channel.Memory;
import io.mpxyd.channel.WorkSlot;
import io.mpxyd.conformance.run.Expect;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.SplittableRandom;

/** Bytes of a region. */
public record Span(int region, Memory memory, long offset, int length) {
  public Span part(int from, int bytes) {
    return new Span(region, memory, offset + from, bytes);
  }

  /** A little-endian view. */
  public ByteBuffer view() {
    return memory.slice(offset, length).order(ByteOrder.LITTLE_ENDIAN);
  }

  public byte[] bytes() {
    byte[] bytes = new byte[length];
    view().get(bytes);
    return bytes;
  }

  public Span put(byte[] bytes) {
    view().put(bytes);
    return this;
  }

  /** Fills it with bytes that depend on the seed, none of them 0. */
  public Span fill(long seed) {
    return put(pattern(seed, length));
  }

  public static byte[] pattern(long seed, int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(seed).nextBytes(bytes);
    for (int i = 0; i < length; i++) {
      bytes[i] = bytes[i] == 0 ? 1 : bytes[i];
    }
    return bytes;
  }

  public void expect(String what, byte[] expected) {
    Expect.bytes(what, expected, bytes());
  }

  public void expectUntouched(String what) {
    expect(what, new byte[length]);
  }

  /** Writes it as a ring_span. */
  void describe(ByteBuffer littleEndian, int at) {
    WorkSlot.putSpan(littleEndian, at, region, offset, length);
  }
}
