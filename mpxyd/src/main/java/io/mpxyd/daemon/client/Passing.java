package io.mpxyd.daemon.client;

import io.mpxyd.daemon.config.Resource;
import io.mpxyd.daemon.time.Timers;

/**
 * Charges a client for the descriptors that it has been sent and may not have read. The kernel
 * counts those against the daemon's open-file limit, and past that lets it send nobody any.
 */
final class Passing {
  private static final int LOOK_MS = 500;

  private final Client client;
  private final Timers.Timer look;
  private int unread;

  Passing(Client client) {
    this.client = client;
    look = client.timers.create(this::refundIfRead);
  }

  boolean tryCharge() {
    refundIfRead();
    if (client.account.whyNoRoom(Resource.DESCRIPTORS, 1).isPresent()) {
      return false;
    }
    client.account.charge(Resource.DESCRIPTORS, 1);
    unread++;
    look.startMs(LOOK_MS);
    return true;
  }

  void refund() {
    look.cancel();
    if (unread > 0) {
      client.account.refund(Resource.DESCRIPTORS, unread);
      unread = 0;
    }
  }

  private void refundIfRead() {
    if (unread > 0 && (client.outbox.isStalled() || client.socket.mayHoldDoorbell())) {
      look.startMs(LOOK_MS);
    } else {
      refund();
    }
  }
}
