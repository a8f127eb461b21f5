package io.mpxyd.test.sim;

import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixGrant;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.test.sim.core.Dice;
import io.mpxyd.test.sim.core.Violation;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * A grant, and the model of what it must hold. Only one connection uses it, so its contents follow
 * from that connection's requests in posted order.
 */
final class Window {
  final SimRegion.Block block;
  final long address;
  final int rights;
  final boolean inOtherZone;
  int key;

  private final byte[] expected;

  /** Bytes that a write of unknown fate may have changed, though never into poison. */
  private final BitSet torn = new BitSet();

  /** Bytes that an atomic of unknown fate may have changed into anything. */
  private final BitSet undefined = new BitSet();

  private boolean closing;

  /** What it held when its owner took it back. */
  private byte @Nullable [] last;

  Window(Dice dice, Colour colour, SimRegion.Block block, int rights, boolean inOtherZone) {
    this.block = block;
    this.rights = rights;
    this.inOtherZone = inOtherZone;
    address = dice.oneIn(4) ? dice.of(0, -8) : dice.word();
    expected = colour.bytes(dice, block.length());
    block.bytes().put(expected);
  }

  void open(SimSocket socket, long zone) {
    ByteBuffer request = Mix.message(MixOp.GRANT_OPEN);
    MixGrant.ZONE.put(request, zone);
    MixGrant.REGION_ID.put(request, block.region().id);
    MixGrant.RIGHTS.put(request, rights);
    MixGrant.OFFSET.put(request, block.offset());
    MixGrant.LENGTH.put(request, block.length());
    MixGrant.ADDRESS.put(request, address);
    socket.call(request, response -> key = MixGrant.KEY.get(response));
  }

  void close(SimSocket socket) {
    if (!isClosing()) {
      closing = true;
      socket.call(Mix.message(MixOp.GRANT_CLOSE, key), response -> takeBack());
    }
  }

  boolean isClosing() {
    return closing || block.region().closing;
  }

  /** From now on no peer may read or change it. */
  void takeBack() {
    if (last == null) {
      last = new byte[block.length()];
      block.bytes().get(last);
      block.poison();
    }
  }

  boolean holds(int offset, byte[] content) {
    return actual().slice(offset, content.length).equals(ByteBuffer.wrap(content));
  }

  byte[] expectedAt(int offset, int length) {
    return Arrays.copyOfRange(expected, offset, offset + length);
  }

  long expectedWord(int offset) {
    return words().getLong(offset);
  }

  void expect(int offset, byte[] content) {
    System.arraycopy(content, 0, expected, offset, content.length);
  }

  void expectWord(int offset, long word) {
    words().putLong(offset, word);
  }

  void doubt(int offset, int length, boolean atomic) {
    (atomic ? undefined : torn).set(offset, offset + length);
  }

  void verify(Object owner, Colour colour) {
    ByteBuffer actual = actual();
    colour.require(actual, owner);
    int first = actual.mismatch(ByteBuffer.wrap(expected));
    for (int i = first; i >= 0 && i < expected.length; i++) {
      byte found = actual.get(i);
      if (found != expected[i]
          && !undefined.get(i)
          && (!torn.get(i) || found == SimRegion.POISON)) {
        throw new Violation(owner, "byte %d of a grant is not what the requests left".formatted(i));
      }
    }
  }

  private ByteBuffer actual() {
    return last != null ? ByteBuffer.wrap(last) : block.bytes();
  }

  private ByteBuffer words() {
    return ByteBuffer.wrap(expected).order(ByteOrder.nativeOrder());
  }
}
