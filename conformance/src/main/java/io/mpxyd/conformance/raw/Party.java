package io.mpxyd.conformance.raw;

import io.mpxyd.conformance.run.Expect;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixOp;
import java.net.InetSocketAddress;

/** A client's end of a connection, whatever that carries. */
public abstract class Party {
  public final RawClient client;
  public final int id;

  Party(RawClient client, int id) {
    this.client = client;
    this.id = id;
    Expect.that("a queue pair's id", id != 0, "not 0", id);
  }

  /** Checks what tells of the establishment besides the event. */
  abstract void expectEstablishedEntry();

  /** A CONNECT to a port of the client's own daemon, which allows a minute. */
  public Message connectRequest(int port, byte[] privateData) {
    return Message.of(MixOp.CONNECT)
        .with(MixConnect.QP_ID, id)
        .with(MixConnect.TIMEOUT_MS, 60_000)
        .with(MixConnect.PORT, port)
        .with(MixConnect.P_SIZE, privateData.length)
        .with(MixConnect.P_DATA, 0, privateData);
  }

  /** Starts to connect within the client's own daemon, and returns the response. */
  public Message connect(int port, byte... privateData) {
    return client.session.call(connectRequest(port, privateData));
  }

  /** Starts to connect to another daemon, and returns the response. */
  public Message connect(InetSocketAddress daemon, int port, byte... privateData) {
    return client.session.call(
        connectRequest(port, privateData)
            .with(MixConnect.DAEMON_IP, 0, IpAddresses.encode(daemon.getAddress()))
            .with(MixConnect.DAEMON_PORT, daemon.getPort()));
  }

  /** The CM_ACCEPT for an event CM_REQ. */
  public Message acceptRequest(Message request, byte... privateData) {
    return RawClient.answer(MixOp.CM_ACCEPT, request, privateData).with(MixCm.QP_ID, id);
  }

  public void accept(Message request, byte... privateData) {
    client.session.send(acceptRequest(request, privateData));
  }

  /** Waits for the connection to stand, and returns the event: CM_REP or CM_RTU. */
  public Message expectEstablished(MixOp op) {
    Message event = client.session.event(op, each -> each.get(MixCm.QP_ID) == id);
    expectEstablishedEntry();
    return event;
  }

  public void disconnect(long timeoutMs) {
    client.session.send(
        Message.of(MixOp.DISCONNECT)
            .with(MixDisconnect.QP_ID, id)
            .with(MixDisconnect.TIMEOUT_MS, timeoutMs));
  }

  /** Waits for the event ENDED, and checks its cause and that the session goes on. */
  public Message expectEnded(Cause cause) {
    Message event = client.session.event(MixOp.ENDED, each -> each.get(MixEnded.QP_ID) == id);
    int seen = (int) event.get(MixEnded.CAUSE);
    Expect.that(
        "the cause of ENDED", seen == cause.code, cause.code + ", " + cause, seen + ", " + event);
    event.text(MixEnded.TEXT);
    client.session.roundTrip();
    return event;
  }
}
