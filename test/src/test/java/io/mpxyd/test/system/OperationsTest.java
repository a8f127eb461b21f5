package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Completion.Operation;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.test.system.Journal.Entry;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class OperationsTest extends FabricTestBase {
  private static final int[] SIZES = {
    0, 1, 255, 4095, 4096, 4097, 131_073, MIB, MIB + 1, 3 * MIB + 7
  };
  private static final int MARGIN = 61;
  private static final int ROOM = 3 * MIB + 200;
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  @Test
  void aSendOfAnySizeFillsOneReceiveWhichReportsTheBytesReceived() {
    connect();
    Region source = Contents.scrambled(near, ROOM);
    Region target = far.allocate(ROOM);
    for (int size : SIZES) {
      server.postReceive(size, target, MARGIN, ROOM - MARGIN);
      client.postSend(-size, source, 3, size);

      assertSuccess(seen(client).next(), -size, Operation.SEND, size, null);
      Contents.assertSame(target.buffer(MARGIN, size), source.buffer(3, size));
      Contents.assertOnlyTouched(target, MARGIN, size);
      assertSuccess(seen(server).next(), size, Operation.RECEIVE, size, null);
    }
  }

  @Test
  void aWriteOfAnySizeIsInThePeersMemoryWhenItCompletesAndThePeerIsNotTold() {
    Pair pair = connect();
    Region source = near.allocate(ROOM);
    Region target = far.allocate(ROOM);
    RemoteRegion handle = target.grant(MARGIN - 1, ROOM - MARGIN, Access.WRITE).handle();
    for (int size : SIZES) {
      Contents.scramble(source.buffer(), size);
      client.postWrite(size, source, 3, size, handle, 1);

      assertSuccess(seen(client).next(), size, Operation.WRITE, size, null);
      Contents.assertSame(target.buffer(MARGIN, size), source.buffer(3, size));
      Contents.assertOnlyTouched(target, MARGIN, size);
    }
    assertWorks(pair);
  }

  @Test
  void aWriteWithAnImmediateTakesOneReceiveHoweverManySegmentsItHasAndLeavesItsBufferAlone() {
    Pair pair = connect();
    Region source = Contents.scrambled(near, ROOM);
    Region target = far.allocate(ROOM);
    Region untouched = far.allocate(64);
    RemoteRegion handle = grantAll(target);
    for (int size : SIZES) {
      server.postReceive(size, untouched, 0, 64);
    }
    for (int size : SIZES) {
      client.post(
          request
              .write(-size, handle, MARGIN)
              .buffer(source, 0, size)
              .immediate(0x81020304 + size));

      assertSuccess(seen(server).next(), size, Operation.RECEIVE_WRITE, size, 0x81020304 + size);
      Contents.assertSame(target.buffer(MARGIN, size), source.buffer(0, size));
      assertSuccess(seen(client).next(), -size, Operation.WRITE, size, null);
    }
    Contents.assertAll(untouched.buffer(), 0);
    assertWorks(pair);
  }

  @Test
  void aReadOfAnySizeBringsThePeersBytes() {
    connect();
    Region source = Contents.scrambled(far, ROOM);
    Region target = near.allocate(ROOM);
    RemoteRegion handle = source.grant(Access.READ).handle();
    for (int size : SIZES) {
      client.postRead(size, target, MARGIN, size, handle, 5);

      assertSuccess(seen(client).next(), size, Operation.READ, size, null);
      Contents.assertSame(target.buffer(MARGIN, size), source.buffer(5, size));
      Contents.assertOnlyTouched(target, MARGIN, size);
    }
  }

  @Test
  void anImmediateArrivesUnchanged() {
    connect();
    for (int value : new int[] {0, 1, -1, 0x01020304, Integer.MIN_VALUE}) {
      server.post(request.receive(0));
      client.post(request.send(0).immediate(value));

      assertSuccess(seen(server).next(), 0, Operation.RECEIVE, 0, value);
    }
  }

  @Test
  void inlineBytesAreCopiedWhenPostedFromAnArrayOrAnyBuffer() {
    connect();
    Region target = far.allocate(1024);
    byte[] bytes = new byte[256];
    Arrays.fill(bytes, (byte) 1);
    client.postSend(0, bytes);
    Arrays.fill(bytes, (byte) 2);
    ByteBuffer readOnly = ByteBuffer.wrap(bytes).asReadOnlyBuffer().position(6);
    client.post(request.send(1).inline(readOnly));
    Arrays.fill(bytes, (byte) 3);
    client.post(
        request
            .write(2, grantAll(target), 506)
            .inline(ByteBuffer.allocateDirect(9).put(0, bytes, 0, 9)));
    client.postSend(3, EMPTY);

    server.postReceive(0, target, 0, 256);
    server.postReceive(1, target, 256, 256);
    server.postReceive(2, target, 0, 0);

    assertThat(seen(client).successes(4)).isEqualTo(ids(4));
    assertThat(seen(server).next(3)).extracting(Entry::length).containsExactly(256, 250, 0);
    assertThat(readOnly.position()).isEqualTo(6);
    Contents.assertAll(target.buffer(0, 256), 1);
    Contents.assertAll(target.buffer(256, 250), 2);
    Contents.assertAll(target.buffer(506, 9), 3);
    Contents.assertOnlyTouched(target, 0, 515);
  }

  @Test
  void gatheringAndScatteringKeepEveryByteWhereverTheCutsFall() {
    connect();
    Random random = new Random(6868);
    Region source = Contents.scrambled(near, ROOM);
    Region remote = far.allocate(ROOM);
    Region back = near.allocate(ROOM);
    RemoteRegion handle = grantAll(remote);
    for (int round = 0; round < 27; round++) {
      int size = random.nextInt(new int[] {20, 20_000, 3 * MIB}[round % 3]);
      List<int[]> from = pieces(random, size, 2 + round / 3 % 3);
      List<int[]> to = pieces(random, size, 2 + round / 9);
      ByteBuffer message = joined(source, from, size);
      Contents.fill(remote.buffer(), 0);

      server.post(with(request.receive(round), remote, to));
      client.post(with(request.send(round), source, from));
      assertSuccess(seen(server).next(), round, Operation.RECEIVE, size, null);
      Contents.assertSame(joined(remote, to, size), message);
      to.forEach(piece -> Contents.fill(remote.buffer(piece[0], piece[1]), 0));
      Contents.assertAll(remote.buffer(), 0);

      client.post(with(request.write(round, handle, 0), source, from));
      client.post(with(request.read(round, handle, 0), back, to));
      seen(client).successes(3);
      Contents.assertSame(remote.buffer(0, size), message);
      Contents.assertSame(joined(back, to, size), message);
    }
  }

  @Test
  void atomicsReturnThePreviousValueAndSwapOnlyWhatTheyExpect() {
    connect();
    Region words = far.allocate(24);
    RemoteRegion handle = words.grant(8, 8, Access.ATOMIC).handle();

    client.post(request.fetchAndAdd(0, handle, 0, 1L << 40));
    client.post(request.compareAndSwap(1, handle, 0, 0, 99));
    client.post(request.compareAndSwap(2, handle, 0, 1L << 40, -5));
    client.post(request.fetchAndAdd(3, handle, 0, -1));

    assertThat(seen(client).next(4))
        .extracting(Entry::operation, Entry::previousValue)
        .containsExactly(
            tuple(Operation.FETCH_AND_ADD, 0L),
            tuple(Operation.COMPARE_AND_SWAP, 1L << 40),
            tuple(Operation.COMPARE_AND_SWAP, 1L << 40),
            tuple(Operation.FETCH_AND_ADD, -5L));
    assertThat((long) WORD.getVolatile(words.buffer(), 8)).isEqualTo(-6);
    Contents.assertOnlyTouched(words, 8, 8);
  }

  @Test
  void atomicsLoseNoUpdateAgainstEachOtherOrTheOwnersVarHandle() {
    int each = 20_000;
    Region counter = far.allocate(8);
    RemoteRegion handle = grantAll(counter);
    List<Background<Object>> peers = new ArrayList<>();
    for (Pair pair : List.of(connect(), connect())) {
      peers.add(
          Background.run(
              () -> {
                Request add = new Request();
                for (int i = 1; i < each; i++) {
                  pair.client().post(add.fetchAndAdd(i, handle, 0, 1).unsignalled());
                }
                pair.client().post(add.fetchAndAdd(0, handle, 0, 1));
                seen(pair.client()).successes(1);
              }));
    }
    ByteBuffer word = counter.buffer();
    long own = 0;
    for (; !peers.get(0).isDone() || !peers.get(1).isDone(); own++) {
      WORD.getAndAdd(word, 0, 1L);
    }
    peers.forEach(Background::result);

    assertThat((long) WORD.getVolatile(word, 0)).isEqualTo(own + 2 * each);
  }

  @Test
  void mixedRequestsTakeEffectAndCompleteInPostedOrder() {
    connect();
    int rounds = 40;
    Region ones = near.allocate(2 * MIB);
    Contents.fill(ones.buffer(), -1);
    Region readBack = near.allocate(16 * rounds);
    Region target = far.allocate(2 * MIB);
    RemoteRegion handle = grantAll(target);
    int last = 2 * MIB - 8;
    long id = 0;
    for (int round = 0; round < rounds; round++) {
      byte[] number = ByteBuffer.allocate(8).order(ByteOrder.nativeOrder()).putLong(round).array();
      server.postReceive(round, target, last, 8);
      client.postWrite(id++, ones, 0, 2 * MIB, handle, 0);
      client.postRead(id++, readBack, 16 * round, 8, handle, last);
      client.postSend(id++, number);
      client.post(request.fetchAndAdd(id++, handle, last, 1000));
      client.postRead(id++, readBack, 16 * round + 8, 8, handle, last);
    }

    assertThat(seen(client).successes(5 * rounds)).isEqualTo(ids(id));
    assertThat(seen(server).successes(rounds)).isEqualTo(ids(rounds));
    for (int round = 0; round < rounds; round++) {
      assertThat((long) WORD.get(readBack.buffer(), 16 * round)).isEqualTo(-1);
      assertThat((long) WORD.get(readBack.buffer(), 16 * round + 8)).isEqualTo(round + 1000);
    }
  }

  @Test
  void aProgramThatSeesTheLastByteOfAWriteFindsAllTheOthers() {
    connect();
    Region source = near.allocate(ROOM);
    Region target = far.allocate(ROOM);
    RemoteRegion handle = grantAll(target);
    ByteBuffer memory = target.buffer();
    for (int round = 1; round <= 120; round++) {
      int size = new int[] {100, 5000, 300_000, 2 * MIB + 1}[round % 4];
      Contents.fill(source.buffer(0, size), round);
      client.postWrite(round, source, 0, size, handle, 0);

      Contents.awaitByte(memory, size - 1, round);
      int first = memory.get(0);
      int nextToLast = memory.get(size - 2);
      Contents.assertAll(target.buffer(0, size), round);
      assertThat(List.of(first, nextToLast)).containsOnly(round);
      seen(client).successes(1);
    }
  }

  @Test
  void anUnsignalledSuccessIsSilentAndALaterCompletionProvesIt() {
    Pair pair = connect(PLAIN.sendDepth(4), PLAIN);
    int count = 3000;
    Region source = Contents.scrambled(near, count);
    Region target = far.allocate(count);
    RemoteRegion handle = grantAll(target);
    for (int i = 0; i < count; i++) {
      client.post(request.write(i, handle, i).buffer(source, i, 1).unsignalled());
    }
    client.post(request.write(count, handle, 0));

    assertThat(seen(client).successes(1)).containsExactly((long) count);
    Contents.assertSame(target.buffer(), source.buffer());
    assertWorks(pair);
  }

  @Test
  @Tag("slow")
  void aGibibyteMovesInOneRequestAcrossTheFourthGibibyteOfARegion() throws IOException {
    int size = 1 << 30;
    long offset = (3L << 30) + 4099;
    Assumptions.assumeFalse(fabric == Fabric.VERBS, "it needs 6 GiB, and the guest has 2");
    need(Holdings.availableBytes() > 6L << 30, "6 GiB of free memory");
    connect();
    Background<Region> allocated = Background.call(() -> far.allocate(offset + size + MARGIN));
    Region local = Contents.scrambled(near, size);
    Region huge = allocated.result();
    RemoteRegion handle = grantAll(huge);

    server.postReceive(0, huge, offset, size);
    client.postSend(1, local, 0, size);
    assertSuccess(seen(server).next(), 0, Operation.RECEIVE, size, null);
    Contents.assertSame(huge.buffer(offset, size), local.buffer());

    client.postWrite(2, local, 0, size, handle, offset + 8);
    client.postRead(3, local, 0, size, handle, offset);
    client.post(request.fetchAndAdd(4, handle, offset + size + 13, 7));
    seen(client).successes(4);
    Contents.assertSame(local.buffer(), huge.buffer(offset, size));
    assertThat(local.buffer().getLong(8)).isEqualTo(local.buffer().getLong(0));
    assertThat((long) WORD.get(huge.buffer(offset + size + 13, 8), 0)).isEqualTo(7);
    Contents.assertAll(huge.buffer(0, MIB), 0);
    assertFails(ErrorCode.INVALID_ARGUMENT, () -> server.postSend(5, huge, 0, size + 1), "1 GiB");
    assertFails(ErrorCode.INVALID_ARGUMENT, huge::buffer, "buffer(offset, length)");
  }

  private static void assertSuccess(
      Entry entry, long id, Operation operation, int length, Integer immediate) {
    assertThat(entry)
        .isEqualTo(
            new Entry(
                id,
                operation,
                Status.SUCCESS,
                length,
                immediate,
                0,
                false,
                entry.endpoint(),
                null));
  }

  /** Offsets and lengths with gaps between them, in a shuffled order. */
  private static List<int[]> pieces(Random random, int size, int count) {
    List<int[]> pieces = new ArrayList<>();
    for (int left = size, at = 1; pieces.size() < count; ) {
      int length = pieces.size() == count - 1 ? left : random.nextInt(left + 1);
      pieces.add(new int[] {at, length});
      at += length + 9;
      left -= length;
    }
    Collections.shuffle(pieces, random);
    return pieces;
  }

  private static Request with(Request request, Region region, List<int[]> pieces) {
    pieces.forEach(piece -> request.buffer(region, piece[0], piece[1]));
    return request;
  }

  private static ByteBuffer joined(Region region, List<int[]> pieces, int size) {
    ByteBuffer all = ByteBuffer.allocate(size);
    pieces.forEach(piece -> all.put(region.buffer(piece[0], piece[1])));
    return all.flip();
  }
}
