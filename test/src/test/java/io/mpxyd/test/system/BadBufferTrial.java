package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RegisteredRegion;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.test.system.Journal.Entry;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;

/** Uses a registered buffer that has gone bad. As a program, it tries every use in another JVM. */
final class BadBufferTrial extends SystemTestBase {
  /** What is done with the buffer, by its owner or by the owner's peer. */
  enum Use {
    SEND,
    WRITE,
    READ,
    UNSIGNALLED_READ,
    RECEIVE,
    PEERS_WRITE,
    PEERS_READ,
    PEERS_FETCH_AND_ADD,
    PEERS_COMPARE_AND_SWAP
  }

  static final List<Integer> LENGTHS = List.of(64, BadBuffer.BYTES);

  private final Adapter owner;
  private final Adapter peer;

  BadBufferTrial(Adapter owner, Adapter peer) {
    this.owner = owner;
    this.peer = peer;
  }

  /** Arguments: two daemons' sockets, a folder, and kinds of buffer. */
  public static void main(String[] arguments) throws Exception {
    try (Adapter owner = Adapter.open(AdapterOptions.defaults().socket(Path.of(arguments[0])));
        Adapter peer = Adapter.open(AdapterOptions.defaults().socket(Path.of(arguments[1])))) {
      for (String kind : List.of(arguments).subList(3, arguments.length)) {
        for (Use use : Use.values()) {
          for (int length : LENGTHS) {
            System.err.println(kind + " " + use + " " + length);
            new BadBufferTrial(owner, peer)
                .run(BadBuffer.Kind.valueOf(kind), Path.of(arguments[2]), use, length);
          }
        }
      }
      ByteBuffer confined = BadBuffer.inArena("Confined").buffer();
      assertFails(ErrorCode.INVALID_ARGUMENT, () -> owner.register(confined), "confined arena");
      BadBuffer closed = BadBuffer.inArena("Shared");
      closed.spoiler().close();
      assertFails(ErrorCode.INVALID_ARGUMENT, () -> owner.register(closed.buffer()), "closed");
    }
  }

  void run(BadBuffer.Kind kind, Path folder, Use use, int length) throws Exception {
    Pair bystander = connect(owner, PLAIN, peer, PLAIN);
    Pair pair = connect(owner, PLAIN, peer, PLAIN);
    BadBuffer bad = kind.make(folder);
    try (RegisteredRegion region = owner.register(bad.buffer(), Access.values());
        RegisteredRegion sound = owner.register(ByteBuffer.allocateDirect(64), Access.values());
        Region theirs = peer.allocate(BadBuffer.BYTES)) {
      Contents.scramble(theirs.buffer(), 1);
      ByteBuffer before = ByteBuffer.allocate(BadBuffer.BYTES).put(theirs.buffer()).flip();
      RemoteRegion remote = theirs.grant(Access.values()).handle();
      bad.spoiler().close();

      Request failing = new Request();
      switch (use) {
        case SEND, RECEIVE -> failing.send(1);
        case WRITE -> failing.write(1, remote, 0);
        case READ -> failing.read(1, remote, 0);
        case UNSIGNALLED_READ -> failing.read(1, remote, 0).unsignalled();
        case PEERS_WRITE -> failing.write(1, region.handle(), 0);
        case PEERS_READ -> failing.read(1, region.handle(), 0);
        case PEERS_FETCH_AND_ADD -> failing.fetchAndAdd(1, region.handle(), 0, 1);
        case PEERS_COMPARE_AND_SWAP -> failing.compareAndSwap(1, region.handle(), 0, 0, 1);
      }
      if (use.compareTo(Use.RECEIVE) < 0) {
        pair.server().postReceive(0, theirs, 0, length);
        assertFailsAlone(pair.client(), remote, failing.buffer(region, 0, length));
        assertThat(seen(pair.server()).next().status()).isEqualTo(Status.FLUSHED);
      } else {
        pair.client()
            .postReceive(
                0, use == Use.RECEIVE ? region : sound, 0, use == Use.RECEIVE ? length : 64);
        pair.client().postReceive(1, sound, 0, 64);
        if (use.compareTo(Use.PEERS_READ) <= 0) {
          failing.buffer(theirs, 0, length);
        }
        assertFailsAlone(pair.server(), sound.handle(), failing);
        assertThat(seen(pair.client()).next(2))
            .extracting(Entry::status)
            .containsExactly(
                use == Use.RECEIVE ? Status.REGION_CLOSED : Status.FLUSHED, Status.FLUSHED);
      }

      assertEnds(pair.client(), Reason.ABORTED, ErrorCode.REGION_CLOSED, kind.words);
      assertEnds(pair.server(), Reason.ABORTED, ErrorCode.REGION_CLOSED);
      Contents.assertSame(theirs.buffer(), before);
      assertThat(sound.buffer()).isEqualTo(ByteBuffer.allocate(64));
      bystander.server().postWrite(0, theirs, 0, 64, sound.handle(), 0);
      seen(bystander.server()).successes(1);
      Contents.assertSame(sound.buffer(), theirs.buffer(0, 64));
    } finally {
      closeAll();
      List.of(pair, bystander).forEach(BadBufferTrial::close);
    }
  }

  /** The request before it succeeds, and the write and the send behind it have no effect. */
  private void assertFailsAlone(Endpoint endpoint, RemoteRegion target, Request failing) {
    byte[] flag = {1};
    endpoint.post(
        List.of(
            new Request().write(0, target, 0),
            failing,
            new Request().write(2, target, 0).inline(flag, 0, 1),
            new Request().send(3).inline(flag, 0, 1)));

    List<Entry> entries = seen(endpoint).next(4);
    assertThat(entries).extracting(Entry::id).containsExactly(0L, 1L, 2L, 3L);
    assertThat(entries)
        .extracting(Entry::status)
        .containsExactly(Status.SUCCESS, Status.REGION_CLOSED, Status.FLUSHED, Status.FLUSHED);
  }

  private static void close(Pair pair) {
    pair.client().close();
    pair.server().close();
  }
}
