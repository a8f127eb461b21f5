package io.mpxyd.conformance.client;

import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Expect;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import java.io.IOException;

/** The runs of the scenario. Each holds the client to all the rules that it meets. */
public final class ClientCases {
  private static final int MESSAGES = 150;

  private ClientCases() {}

  public static void declare(Cases.Group cases) {
    cases.add(
        "CH-1 CH-7 CH-8 CH-11 MIX-4 MIX-9 MIX-11",
        "it opens, makes its queues, connects and closes",
        trial -> converse(trial, 0, 1));
    cases.add(
        "CH-3 MIX-3 CH-13 CH-23 CH-24",
        "it answers one message at a time, through several wraps",
        trial -> converse(trial, MESSAGES, 1));
    cases.add(
        "CH-13 CH-16 CH-27",
        "it answers bursts whose answers are read late",
        trial -> converse(trial, MESSAGES, 100));
    cases.add(
        "MIX-8",
        "it fails at a status that it does not know",
        trial -> refuse(trial, MixOp.PZ_CREATE, 200));
    cases.add(
        "MIX-6",
        "it takes a refusal that is only a header",
        trial -> refuse(trial, MixOp.RING_QP_CREATE, MixStatus.ENOMEM));
    cases.add(
        "MIX-15",
        "it does not use a region that was not made ready",
        trial -> refuse(trial, MixOp.REGION_READY, MixStatus.ENOMEM));
    cases.add("MIX-27", "it fails when it is rejected", ClientCases::reject);
    cases.add("MIX-45", "it fails when a request does", ClientCases::failRequest);
    cases.add("CH-6", "it stops waiting when the daemon vanishes", ClientCases::vanish);
  }

  private static void converse(Trial trial, int messages, int atOnce) throws IOException {
    PlayedDaemon daemon = new PlayedDaemon(trial);
    PlayedPeer peer = daemon.awaitConnect();
    peer.accept();
    peer.exchange(messages, atOnce);
    peer.sendLast();
    Message request = daemon.awaitDisconnect();
    long timeoutMs = request.get(MixDisconnect.TIMEOUT_MS);
    Expect.that("the time-out of DISCONNECT", timeoutMs >= 5000, "at least 5000", timeoutMs);
    peer.end(Cause.CLOSED);
    daemon.expectExit(0);
  }

  private static void refuse(Trial trial, MixOp op, int status) throws IOException {
    PlayedDaemon daemon = new PlayedDaemon(trial);
    daemon.refuse(op, status);
    daemon.expectExit(1);
  }

  private static void reject(Trial trial) throws IOException {
    PlayedDaemon daemon = new PlayedDaemon(trial);
    daemon.awaitConnect().end(Cause.REJECTED);
    daemon.expectExit(1);
  }

  private static void failRequest(Trial trial) throws IOException {
    PlayedDaemon daemon = new PlayedDaemon(trial);
    PlayedPeer peer = daemon.awaitConnect();
    peer.accept();
    peer.failAnAnswer();
    peer.end(Cause.ACCESS_DENIED);
    daemon.expectExit(1);
  }

  private static void vanish(Trial trial) throws IOException {
    PlayedDaemon daemon = new PlayedDaemon(trial);
    PlayedPeer peer = daemon.awaitConnect();
    peer.accept();
    peer.exchange(3, 1);
    daemon.hangUp();
    daemon.expectExit(1);
  }
}
