package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.ReliablePair;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mcm.McmAddr;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.McmWrcInfo;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * Plays one endpoint of upstream's on rxe1, against a daemon on rxe0. It shares only the layouts
 * with the daemon, and fails on all that upstream would not take. It acts only within its calls.
 */
public final class ScriptedPeer {
  /** What it plays. An MFO of 2014 has smaller WRs, with no inline data. */
  public enum Kind {
    HST,
    MFO,
    MFO_2014
  }

  /** The configuration of a daemon that meets it. */
  public static final List<String> DAEMON =
      List.of("verbs_device rxe0", "verbs_lid 1", "verbs_peers 2=fe80::ff:fe00:2");

  public static final int PORT = 45248;

  private static final Path DAEMON_PATH = new Path(1, new Gid(0xfe80L << 48, 0xfffe000001L));
  private static final int LID = 2;

  /** Smaller than the daemon's, which must therefore agree to it. */
  private static final int MTU = 4;

  public final ScriptedRings data;

  /** Sees each CM message before it goes, and returns what to send. */
  UnaryOperator<ByteBuffer> spoil = message -> message;

  private final Kind kind;
  private final ScriptedPort port;
  private final ReliablePair first;
  private final ReliablePair second;
  private final Set<ByteBuffer> heard = new HashSet<>();

  /** Its last message, from which upstream makes the next. */
  private final ByteBuffer sent = McmMsg.LAYOUT.allocate();

  public ScriptedPeer(RealDevices devices, Kind kind) throws DeviceException {
    this.kind = kind;
    port = new ScriptedPort(devices, "rxe1", DAEMON_PATH);
    second = port.newPair();
    first = kind == Kind.HST ? port.newPair() : second;
    data = new ScriptedRings(port, kind, first, second);
    McmMsg.VER.put(sent, 1);
    McmMsg.SPORT.put(sent, PORT);
    McmMsg.SQPN.put(sent, port.datagrams.number());
    McmMsg.MTU.put(sent, kind == Kind.MFO_2014 ? 0 : MTU);
    McmMsg.SEG_SZ.put(sent, kind == Kind.MFO_2014 ? 0 : 17);
    own().reliable(first.number()).put(sent, McmMsg.SADDR1_AT);
    own().reliable(second.number()).put(sent, McmMsg.SADDR2_AT);
  }

  /** The mcm_addr that it publishes. */
  public byte[] address() {
    ByteBuffer bytes = McmAddr.LAYOUT.allocate();
    own().put(bytes, 0);
    return bytes.array();
  }

  public void request(byte[] mcmAddr, int listenerPort, byte[] privateData) {
    McmAddress target = McmAddress.get(ByteBuffer.wrap(mcmAddr), 0);
    McmMsg.DPORT.put(sent, listenerPort);
    McmMsg.DQPN.put(sent, target.qpn());
    target.withQpn(0).put(sent, McmMsg.DADDR1_AT);
    target.withQpn(0).put(sent, McmMsg.DADDR2_AT);
    if (kind != Kind.HST) {
      data.describe(sent);
    }
    send(CmOp.REQ, privateData);
  }

  /** Takes the REP, and sends the RTU. Returns the private data. */
  public byte[] confirm() throws DeviceException {
    ByteBuffer reply = await(CmOp.REP);
    assertThat(McmMsg.MTU.get(reply)).as("the agreed MTU").isEqualTo(MTU);
    join(reply);
    send(CmOp.RTU, new byte[0]);
    return privateData(reply);
  }

  /** Takes a REQ, answers it, and takes the RTU. Returns the request's private data. */
  public byte[] accept(byte[] privateData) throws DeviceException {
    ByteBuffer request = await(CmOp.REQ);
    reply(request, privateData);
    await(CmOp.RTU);
    return privateData(request);
  }

  void reply(ByteBuffer request, byte[] privateData) throws DeviceException {
    McmMsg.DPORT.put(sent, McmMsg.SPORT.get(request));
    McmMsg.DQPN.put(sent, McmMsg.SQPN.get(request));
    if (kind != Kind.HST) {
      new McmAddress(0, LID, 0, 0, 0, McmAddress.MFO, 0).put(sent, McmMsg.SADDR1_AT);
    }
    join(request);
    send(CmOp.REP, privateData);
  }

  public void send(CmOp op, byte[] privateData) {
    McmMsg.OP.put(sent, op.code);
    McmMsg.P_SIZE.put(sent, privateData.length);
    McmMsg.P_DATA.put(sent, 0, privateData);
    port.sendCm(spoil.apply(McmMsg.LAYOUT.allocate().put(0, sent, 0, sent.capacity())));
  }

  /** The next message that is not a repeat. It must match as upstream matches. */
  public ByteBuffer await(CmOp op) {
    ByteBuffer message;
    do {
      port.await(() -> !port.cmMessages.isEmpty());
      message = port.cmMessages.remove();
    } while (!heard.add(message));
    assertThat(CmOp.of(McmMsg.OP.get(message))).contains(op);
    assertThat(
            List.of(McmMsg.VER.get(message), McmMsg.DPORT.get(message), McmMsg.DQPN.get(message)))
        .isEqualTo(List.of(1, PORT, port.datagrams.number()));
    if (op != CmOp.REQ) {
      assertThat(McmMsg.SPORT.get(message)).isEqualTo(McmMsg.DPORT.get(sent));
      assertThat(McmMsg.SQPN.get(message)).isEqualTo(McmMsg.DQPN.get(sent));
    }
    int sender = kind == Kind.HST ? McmMsg.SADDR2_AT : McmMsg.SADDR1_AT;
    assertThat(McmAddr.LID.get(message, sender)).isEqualTo(DAEMON_PATH.lid());
    return message;
  }

  /** As when its process is killed. */
  void die() {
    first.close();
    second.close();
  }

  private void join(ByteBuffer theirs) throws DeviceException {
    McmAddress theirFirst = McmAddress.get(theirs, McmMsg.SADDR1_AT);
    McmAddress theirSecond = McmAddress.get(theirs, McmMsg.SADDR2_AT);
    assertThat(theirFirst.kind()).isEqualTo(McmAddress.MFO);
    theirFirst.put(sent, McmMsg.DADDR1_AT);
    theirSecond.put(sent, McmMsg.DADDR2_AT);
    data.learn(theirs);
    // An HST leaves the daemon's own WR ring in what it sends.
    sent.put(McmMsg.P_PROXY_AT, theirs, McmMsg.P_PROXY_AT, McmWrcInfo.LAYOUT.size());
    data.describe(sent);
    port.connect(first, theirSecond, MTU);
    if (kind == Kind.HST) {
      port.connect(second, theirFirst, MTU);
    }
  }

  private McmAddress own() {
    Gid gid = port.device.port().gid();
    int epMap = kind == Kind.HST ? McmAddress.HST : McmAddress.MFO;
    return McmAddress.published(LID, port.datagrams.number(), gid.high(), gid.low(), epMap);
  }

  private static byte[] privateData(ByteBuffer message) {
    return Arrays.copyOf(McmMsg.P_DATA.get(message, 0), McmMsg.P_SIZE.get(message));
  }
}
