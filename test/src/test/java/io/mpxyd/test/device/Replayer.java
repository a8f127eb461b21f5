package io.mpxyd.test.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.daemon.device.ReliablePair;
import io.mpxyd.daemon.device.SendRequest;
import io.mpxyd.daemon.device.SendRequest.Opcode;
import io.mpxyd.daemon.device.WorkCompletion;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.McmAddr;
import io.mpxyd.protocol.mcm.McmAddress;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.McmWcRx;
import io.mpxyd.protocol.mcm.McmWrRx;
import io.mpxyd.protocol.mcm.McmWrcInfo;
import io.mpxyd.protocol.mcm.MixSge;
import io.mpxyd.protocol.mcm.MixWc;
import io.mpxyd.protocol.mcm.MixWr;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * Sends one side of a capture as it was recorded, but for the numbers, addresses and keys that
 * differ in each run, and keeps what comes back.
 */
final class Replayer {
  static final int BYTES = 300_000;

  private static final int SLOTS = 512;
  private static final int[] OWN_ADDRESSES = {McmMsg.SADDR1_AT, McmMsg.SADDR2_AT};

  final ScriptedPort port;
  final List<ByteBuffer> wrs = new ArrayList<>();
  final List<ByteBuffer> wcs = new ArrayList<>();

  /** What came by the direct path and took a receive. */
  final List<WorkCompletion> direct = new ArrayList<>();

  final int sourceAt;
  final int targetAt;
  final int inboxAt;

  private final boolean hst;
  private final ReliablePair first;
  private final ReliablePair second;
  private final int wrRingAt;
  private final int wcRingAt;
  private ByteBuffer theirRings = McmWrcInfo.LAYOUT.allocate();

  Replayer(RealDevices devices, int ownLid, boolean hst) throws DeviceException {
    this.hst = hst;
    int otherLid = 3 - ownLid;
    port =
        new ScriptedPort(
            devices,
            "rxe" + (ownLid - 1),
            new Path(otherLid, new Gid(0xfe80L << 48, 0xfffe000000L + otherLid)));
    second = port.newPair();
    first = hst ? port.newPair() : second;
    wrRingAt = port.reserve(SLOTS * 256);
    wcRingAt = port.reserve(SLOTS * 128);
    sourceAt = port.reserve(BYTES);
    targetAt = port.reserve(BYTES);
    inboxAt = port.reserve(3 * 16);
    IntStream.range(0, 32).forEach(unused -> second.postReceive(0, null, 0, 0));
    for (int i = 0; hst && i < 3; i++) {
      first.postReceive(i, port.keys, inboxAt + 16L * i, 16);
    }
  }

  /** Puts this run's values for the replayed side into a message that it sends, or is sent. */
  void patchOwn(ByteBuffer message, boolean isSender) {
    (isSender ? McmMsg.SQPN : McmMsg.DQPN).put(message, port.datagrams.number());
    int shift = isSender ? 0 : McmMsg.DADDR1_AT - McmMsg.SADDR1_AT;
    for (int at : OWN_ADDRESSES) {
      if (McmAddr.QPN.get(message, at + shift) != 0) {
        McmAddr.QPN.put(message, at + shift, (at == McmMsg.SADDR1_AT ? first : second).number());
      }
    }
  }

  /** The live form of the rings that this side advertised. */
  ByteBuffer rings(ByteBuffer recorded) {
    ByteBuffer rings =
        McmWrcInfo.LAYOUT.allocate().put(0, recorded, McmMsg.P_PROXY_AT, McmWrcInfo.LAYOUT.size());
    McmWrcInfo.WR_ADDR.put(rings, port.keys.address(wrRingAt));
    McmWrcInfo.WR_RKEY.put(rings, port.keys.remoteKey());
    McmWrcInfo.WC_ADDR.put(rings, port.keys.address(wcRingAt));
    McmWrcInfo.WC_RKEY.put(rings, port.keys.remoteKey());
    return rings;
  }

  /** With the daemon's REQ or REP. */
  void join(ByteBuffer offer) throws DeviceException {
    theirRings = offer.slice(McmMsg.P_PROXY_AT, McmWrcInfo.LAYOUT.size());
    port.connect(first, McmAddress.get(offer, McmMsg.SADDR2_AT), McmMsg.MTU.get(offer));
    if (hst) {
      port.connect(second, McmAddress.get(offer, McmMsg.SADDR1_AT), McmMsg.MTU.get(offer));
    }
  }

  void sendWr(ByteBuffer wr, int slot) {
    await(() -> wcs.size() >= McmWrRx.W_IDX.get(wr));
    write(
        wr,
        McmWrcInfo.WR_ADDR.getLong(theirRings) + 256L * slot,
        McmWrcInfo.WR_RKEY.get(theirRings),
        1 << 16 | slot);
  }

  /** First fetches what the WR that it answers has not inline, to that offset of the target. */
  void sendWc(ByteBuffer wc, int slot, long remoteStart) {
    int answered = McmWcRx.WR_IDX.get(wc);
    await(() -> wrs.size() >= answered);
    ByteBuffer wr = wrs.get(answered - 1);
    if (MixWr.OPCODE.get(wr) != ScriptedRings.SEND) {
      port.run(
          second,
          new SendRequest()
              .begin(Opcode.READ, 0)
              .add(
                  port.keys,
                  targetAt + MixWr.REMOTE_ADDR.getLong(wr) - remoteStart,
                  MixSge.LENGTH.get(wr, McmWrRx.SG_AT))
              .remote(MixSge.ADDR.getLong(wr, McmWrRx.SG_AT), MixSge.LKEY.get(wr, McmWrRx.SG_AT)));
    }
    MixWc.WR_ID.put(wc, McmWrRx.ORG_ID.getLong(wr));
    write(
        wc,
        McmWrcInfo.WC_ADDR.getLong(theirRings) + 128L * slot,
        McmWrcInfo.WC_RKEY.get(theirRings),
        2 << 16 | slot);
  }

  ByteBuffer awaitCm(int op) {
    ByteBuffer message;
    do {
      port.await(() -> !port.cmMessages.isEmpty());
      message = port.cmMessages.remove();
    } while (McmMsg.OP.get(message) < op); // Repeats of earlier ones.
    return message;
  }

  void await(BooleanSupplier condition) {
    port.await(
        () -> {
          while (!port.receives.isEmpty()) {
            take(port.receives.remove());
          }
          return condition.getAsBoolean();
        });
  }

  private void take(WorkCompletion arrival) {
    if (arrival.queuePair != second.number()) {
      direct.add(arrival);
      return;
    }
    boolean isWr = ImmediateWord.type(arrival.immediate) == ImmediateWord.TYPE_WR;
    List<ByteBuffer> entries = isWr ? wrs : wcs;
    int slot = entries.size() + 1;
    assertThat(arrival.immediate).as("the immediate word").isEqualTo((isWr ? 1 : 2) << 16 | slot);
    entries.add(port.copy(isWr ? wrRingAt + 256L * slot : wcRingAt + 128L * slot, arrival.bytes));
  }

  private void write(ByteBuffer entry, long address, int key, int word) {
    port.run(
        second,
        ScriptedPort.inline(Opcode.WRITE_WITH_IMMEDIATE, entry)
            .remote(address, key)
            .immediate(word));
  }
}
