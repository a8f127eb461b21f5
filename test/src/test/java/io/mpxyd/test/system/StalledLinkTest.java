package io.mpxyd.test.system;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Grant;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import java.util.Collections;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A frame that is half written must be finished, but not from memory that has been taken back. */
class StalledLinkTest extends SystemTestBase {
  private static final int SIZE = 4 * MIB;

  private Relay relay;
  private Adapter owner;
  private Pair pair;
  private Region source;
  private Region target;

  @BeforeEach
  void connectThroughARelay() throws Exception {
    relay = closeLater(new Relay());
    Host far = closeLater(Host.networked("fabric_alias 127.0.0.1:" + relay.port()).embed());
    relay.leadTo(far.daemonPort());
    owner = open(closeLater(Host.networked().embed()));
    Adapter peer = open(far);
    Listener listener = peer.listen(0);
    pair = connect(owner, PLAIN, relay.addressOf(listener), listener, PLAIN);
    source = owner.allocate(SIZE);
    Contents.fill(source.buffer(), 1);
    target = peer.allocate(SIZE);
  }

  @Test
  void aReaderSeesNothingThatIsWrittenAfterItsGrantCloses() throws Exception {
    Grant grant = source.grant(Access.READ);
    pair.server()
        .post(Collections.nCopies(256, request.read(0, grant.handle(), 0).buffer(target, 0, SIZE)));

    takeBackWhileStalled(grant::close);

    assertEnds(pair.server(), Reason.ABORTED, ErrorCode.REMOTE_ACCESS_DENIED);
    Contents.assertAll(target.buffer(), 1);
  }

  @Test
  void aFlushedWriteSendsNothingThatIsPutInItsBufferLater() throws Exception {
    postWrites();

    takeBackWhileStalled(pair.client()::abort);

    assertEnds(pair.server(), Reason.ABORTED, ErrorCode.ABORTED);
    Contents.assertAll(target.buffer(), 1);
  }

  @Test
  void closingAWritesRegionLeavesTheLinkWhole() throws Exception {
    postWrites();
    Contents.awaitByte(target.buffer(), SIZE - 1, 1);

    try (AutoCloseable held = stall()) {
      source.close();
    }

    assertEnds(pair.server(), Reason.ABORTED, ErrorCode.REGION_CLOSED);
    Contents.assertAll(target.buffer(), 1);
  }

  private void postWrites() {
    RemoteRegion handle = target.grant(Access.WRITE).handle();
    pair.client()
        .post(Collections.nCopies(256, request.write(0, handle, 0).buffer(source, 0, SIZE)));
  }

  private void takeBackWhileStalled(Runnable takeBack) throws Exception {
    Contents.awaitByte(target.buffer(), SIZE - 1, 1);
    try (AutoCloseable held = stall()) {
      takeBack.run();
      Contents.fill(source.buffer(), 2);
    }
  }

  /** In each of its turns the daemon writes what it can, so this many fill any socket. */
  private AutoCloseable stall() {
    AutoCloseable held = closeLater(relay.hold());
    Pair inside = connect(owner, PLAIN, owner, PLAIN);
    for (int turn = 0; turn < 50; turn++) {
      assertWorks(inside);
    }
    return held;
  }
}
