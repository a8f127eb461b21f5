package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Completion.Status;
import io.mpxyd.provider.Disconnect.Reason;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Grant;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.provider.Zone;
import io.mpxyd.test.system.Journal.Entry;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProtectionTest extends FabricTestBase {
  private static final int SIZE = 4 * MIB;

  @Test
  void eachOperationNeedsItsOwnRightAndNoOther() {
    Region local = Contents.scrambled(near, 8);
    for (Access granted : Access.values()) {
      for (Access needed : Access.values()) {
        connect();
        Region target = far.allocate(8);
        client.post(needing(needed, target.grant(granted).handle(), local));
        if (needed == granted) {
          seen(client).successes(1);
        } else {
          assertDenied(target);
        }
        Contents.scramble(local.buffer(), 1);
      }
    }
  }

  @Test
  void aKeyWorksOnlyOnEndpointsOfItsZone() {
    Region local = Contents.scrambled(near, 8);
    Zone zone = far.createZone();
    for (Access needed : Access.values()) {
      Region target = far.allocate(8);
      RemoteRegion inZone = target.grant(zone, 0, 8, Access.values()).handle();

      connect();
      client.post(needing(needed, inZone, local));
      assertDenied(target);
      connect(PLAIN, PLAIN.zone(zone));
      client.post(needing(needed, grantAll(target), local));
      assertDenied(target);
      connect(PLAIN, PLAIN.zone(zone));
      client.post(needing(needed, inZone, local));
      seen(client).successes(1);
      Contents.scramble(local.buffer(), 1);
    }
  }

  @Test
  void aWrongKeyOrRangeChangesNoByteEvenIfTheFirstSegmentsWouldFit() {
    Region source = Contents.scrambled(near, SIZE);
    Region target = far.allocate(2 * SIZE);
    RemoteRegion good = target.grant(64, SIZE, Access.WRITE).handle();
    Grant closed = target.grant(Access.WRITE);
    closed.close();
    Region ofAnotherClient = open(hosts.far()).allocate(SIZE);

    for (RemoteRegion bad :
        List.of(
            closed.handle(),
            grantAll(ofAnotherClient),
            new RemoteRegion(good.address(), ~good.key(), SIZE),
            new RemoteRegion(good.address() + 1, good.key(), SIZE),
            new RemoteRegion(good.address() - 1, good.key(), SIZE),
            new RemoteRegion(-8, good.key(), SIZE),
            new RemoteRegion(Long.MAX_VALUE - 8, good.key(), SIZE))) {
      connect();
      client.postWrite(0, source, 0, SIZE, bad, 0);
      assertDenied(target);
    }
    Contents.assertAll(ofAnotherClient.buffer(), 0);
  }

  @Test
  void aFailedRequestEndsOnceEarlierOnesKeepTheirSuccessAndLaterOnesFlush() {
    connect();
    Region source = Contents.scrambled(near, 8);
    Region target = far.allocate(24);
    RemoteRegion good = grantAll(target);
    server.post(request.receive(9));

    client.post(
        List.of(
            new Request().write(0, good, 0).buffer(source, 0, 8),
            new Request()
                .write(1, new RemoteRegion(0, ~good.key(), 24), 8)
                .buffer(source, 0, 8)
                .unsignalled(),
            new Request().write(2, good, 16).buffer(source, 0, 8).unsignalled(),
            new Request().send(3)));

    assertThat(seen(client).restOf(client))
        .extracting(Entry::id, Entry::status, Entry::deliveryUnknown)
        .containsExactly(
            tuple(0L, Status.SUCCESS, false),
            tuple(1L, Status.REMOTE_ACCESS_DENIED, false),
            tuple(2L, Status.FLUSHED, false),
            tuple(3L, Status.FLUSHED, false));
    assertThat(seen(server).restOf(server))
        .extracting(Entry::id, Entry::status)
        .containsExactly(tuple(9L, Status.FLUSHED));
    Contents.assertSame(target.buffer(0, 8), source.buffer());
    Contents.assertOnlyTouched(target, 0, 8);
  }

  @Test
  void aMessageLongerThanItsReceiveFailsOnBothSidesAndLandsNowhere() {
    connect();
    Region target = far.allocate(SIZE);
    server.postReceive(0, target, 0, SIZE - 1);
    server.postReceive(1, target, 0, SIZE);

    client.postSend(0, Contents.scrambled(near, SIZE), 0, SIZE);

    assertThat(seen(server).restOf(server))
        .extracting(Entry::status)
        .containsExactly(Status.RECEIVE_TOO_SMALL, Status.FLUSHED);
    assertIs(
        seen(client).next().failure(),
        ErrorCode.RECEIVE_TOO_SMALL,
        "not delivered",
        SIZE + " bytes",
        "post larger");
    assertEnds(server, Reason.ABORTED, ErrorCode.RECEIVE_TOO_SMALL, "post larger");
    Contents.assertAll(target.buffer(), 0);
  }

  @Test
  void aMisalignedAtomicIsAnError() {
    connect();
    Region target = far.allocate(32);

    client.post(request.fetchAndAdd(0, target.grant(4, 16, Access.ATOMIC).handle(), 8, -1));

    assertIs(seen(client).next().failure(), ErrorCode.MISALIGNED, "multiple of 8");
    assertEnds(server, Reason.ABORTED, ErrorCode.MISALIGNED);
    Contents.assertAll(target.buffer(), 0);
  }

  @Test
  void onceAGrantIsClosedNoWriteUnderWayChangesItsMemory() {
    connect();
    Region source = near.allocate(SIZE);
    Contents.fill(source.buffer(), 1);
    Region target = far.allocate(SIZE);
    Grant grant = target.grant(Access.WRITE);
    Background<Object> writer = repeat(request.write(0, grant.handle(), 0).buffer(source, 0, SIZE));
    Contents.awaitByte(target.buffer(), 0, 1);

    grant.close();
    Contents.fill(target.buffer(), 2);

    assertFails(ErrorCode.REMOTE_ACCESS_DENIED, writer::result);
    assertThat(seen(client).next().status()).isEqualTo(Status.REMOTE_ACCESS_DENIED);
    Contents.assertAll(target.buffer(), 2);
  }

  @Test
  void onceAGrantIsClosedNoReadUnderWaySeesLaterContents() {
    connect();
    Region source = far.allocate(SIZE);
    Contents.fill(source.buffer(), 1);
    Region target = near.allocate(SIZE);
    Grant grant = source.grant(Access.READ);
    Background<Object> reader = repeat(request.read(0, grant.handle(), 0).buffer(target, 0, SIZE));
    Contents.awaitByte(target.buffer(), SIZE - 1, 1);

    grant.close();
    Contents.fill(source.buffer(), 2);

    assertFails(ErrorCode.REMOTE_ACCESS_DENIED, reader::result);
    Contents.assertAll(target.buffer(), 1);
  }

  @Test
  void closingEitherRegionInMidTransferFailsThatConnectionAndNoOther() {
    Pair bystander = connect();
    for (Access access : List.of(Access.WRITE, Access.READ)) {
      for (boolean own : new boolean[] {true, false}) {
        connect();
        Region local = near.allocate(SIZE);
        Region remote = far.allocate(SIZE);
        Contents.fill((access == Access.WRITE ? local : remote).buffer(), 1);
        RemoteRegion handle = grantAll(remote);
        // All that has been posted may finish before the close, so one request waits behind a
        // message.
        if (own) {
          Request transfer = needing(access, handle, local).unsignalled();
          List<Request> list =
              new ArrayList<>(Collections.nCopies(fabric == Fabric.VERBS ? 1 : 64, transfer));
          list.addAll(List.of(new Request().send(0).unsignalled(), transfer));
          client.post(list);
        }
        Background<Object> poster = repeat(needing(access, handle, local));
        Contents.awaitByte((access == Access.WRITE ? remote : local).buffer(), 0, 1);

        (own ? local : remote).close();
        if (own) {
          server.tryPost(new Request().receive(0));
        }

        assertEnds(
            client, Reason.ABORTED, own ? ErrorCode.REGION_CLOSED : ErrorCode.REMOTE_ACCESS_DENIED);
        assertThatThrownBy(poster::result).isInstanceOf(ProxyException.class);
        assertWorks(bystander);
      }
    }
  }

  @Test
  void aMessageForAReceiveWhoseRegionIsClosedFailsOnBothSides() {
    connect();
    try (Region gone = far.allocate(8)) {
      server.postReceive(0, gone, 0, 8);
    }

    client.postSend(0, new byte[8]);

    assertIs(seen(server).next().failure(), ErrorCode.REGION_CLOSED, "keep a region open");
    assertThat(seen(client).next().status()).isEqualTo(Status.REGION_CLOSED);
  }

  @Test
  void aZoneCannotCloseWhileAGrantOrAConnectionUsesIt() {
    Zone zone = far.createZone();
    Region region = far.allocate(8);
    Grant grant = region.grant(zone, 0, 8, Access.READ);
    assertFails(ErrorCode.IN_USE, zone::close, "close them first");
    connect(PLAIN, PLAIN.zone(zone));
    grant.close();
    assertFails(ErrorCode.IN_USE, zone::close);

    server.close();
    zone.close();

    assertFails(ErrorCode.CLOSED, () -> region.grant(zone, 0, 8, Access.READ));
  }

  private Request needing(Access right, RemoteRegion remote, Region local) {
    return switch (right) {
      case READ -> request.read(0, remote, 0).buffer(local, 0, (int) local.size());
      case WRITE -> request.write(0, remote, 0).buffer(local, 0, (int) local.size());
      case ATOMIC -> request.fetchAndAdd(0, remote, 0, 1);
    };
  }

  /** Keeps the send queue full until the connection ends. */
  private Background<Object> repeat(Request endless) {
    return Background.run(
        () -> {
          while (true) {
            client.post(endless.unsignalled());
          }
        });
  }

  private void assertDenied(Region target) {
    assertIs(
        seen(client).next().failure(),
        ErrorCode.REMOTE_ACCESS_DENIED,
        "not delivered",
        "open grant");
    assertEnds(client, Reason.ABORTED, ErrorCode.REMOTE_ACCESS_DENIED);
    assertEnds(server, Reason.ABORTED, ErrorCode.REMOTE_ACCESS_DENIED);
    Contents.assertAll(target.buffer(), 0);
  }
}
