package io.mpxyd.daemon.client;

import io.mpxyd.channel.ReadyMap;
import io.mpxyd.daemon.cm.CmConnection;
import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.config.Quotas;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.McmAddr;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixAttr;
import io.mpxyd.protocol.mix.MixDevAttr;
import io.mpxyd.protocol.mix.MixDeviceAttr;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPortAttr;
import io.mpxyd.protocol.mix.MixProvAttr;
import io.mpxyd.protocol.mix.MixStatus;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/** What the daemon says of itself in upstream's structures. A field that does not apply is 0. */
final class Attributes {
  static final String DEVICE_NAME = "mpxyd";

  private static final int GLOBAL_ATOMICS = 2;
  private static final int RETRY_FOR_EVER = 7;
  private static final int PORT_ACTIVE = 4;
  private static final int ETHERNET = 2;

  private Attributes() {}

  static void putTransport(ByteBuffer message, int at) {
    MixDevAttr.RNR_RETRY.put(message, at, RETRY_FOR_EVER);
  }

  static void putAddress(ByteBuffer message, int at, InetSocketAddress daemon) {
    McmAddr.GID.put(message, at, IpAddresses.encode(daemon.getAddress()));
    McmAddr.LID.put(message, at, daemon.getPort());
  }

  static ByteBuffer ofProvider(ProxySettings settings) {
    ByteBuffer response = Mix.response(MixOp.PROV_ATTR, MixAttr.LAYOUT);
    int at = MixAttr.ATTR_AT;
    MixProvAttr.MAX_MSG_SZ.put(response, at, Limits.MAX_MESSAGE_BYTES);
    // The WC ring's slots, whatever the field is called. What a pair may have posted is MAX_QP_WR.
    MixProvAttr.MAX_TX_DTOS.put(response, at, settings.txDepth());
    MixProvAttr.MAX_RX_DTOS.put(response, at, settings.rxDepth());
    MixProvAttr.TX_SEGMENT_SZ.put(response, at, settings.segmentBytes());
    MixProvAttr.RX_SEGMENT_SZ.put(response, at, LinkFrames.MAX_SEGMENT_BYTES);
    MixProvAttr.CM_RETRY.put(response, at, settings.retryCount());
    MixProvAttr.CM_DISC_RETRY.put(response, at, CmConnection.DREQ_TRANSMISSIONS - 1);
    MixProvAttr.CM_REP_TIME_MS.put(response, at, settings.requestTimeoutMs());
    MixProvAttr.CM_RTU_TIME_MS.put(response, at, settings.replyTimeoutMs());
    MixProvAttr.CM_DREP_TIME_MS.put(response, at, CmConnection.DREQ_TIMEOUT_MS);
    MixProvAttr.COUNTERS.put(response, at, settings.logsCounters() ? 1 : 0);
    putTransport(response, at + MixProvAttr.DEV_ATTR_AT);
    return response;
  }

  static ByteBuffer ofDevice(ProxySettings settings, Quotas quotas) {
    long handles = quotas.of(Quota.HANDLES).perClient();
    long endpoints = quotas.of(Quota.ENDPOINTS).perClient();
    ByteBuffer response = Mix.response(MixOp.QUERY_DEVICE, MixDeviceAttr.LAYOUT);
    MixDeviceAttr.MAX_MR_SIZE.put(response, quotas.of(Quota.MAPPED_BYTES).perClient());
    MixDeviceAttr.MAX_MR.put(response, quotas.of(Quota.REGIONS).perClient());
    MixDeviceAttr.MAX_MW.put(response, handles);
    MixDeviceAttr.MAX_PD.put(response, handles);
    MixDeviceAttr.MAX_QP.put(response, endpoints);
    MixDeviceAttr.MAX_CQ.put(response, Math.min(handles, ReadyMap.BITS));
    MixDeviceAttr.MAX_SRQ.put(response, Math.min(handles, ReadyMap.BITS));
    MixDeviceAttr.MAX_QP_WR.put(response, Limits.MAX_DEPTH);
    MixDeviceAttr.MAX_SRQ_WR.put(response, Limits.MAX_DEPTH);
    MixDeviceAttr.MAX_CQE.put(response, Limits.MAX_COMPLETION_DEPTH);
    MixDeviceAttr.MAX_SGE.put(response, Limits.MAX_SPANS);
    MixDeviceAttr.MAX_SGE_RD.put(response, Limits.MAX_SPANS);
    MixDeviceAttr.MAX_SRQ_SGE.put(response, Limits.MAX_SPANS);
    MixDeviceAttr.MAX_QP_RD_ATOM.put(response, settings.rxDepth() - 1);
    MixDeviceAttr.MAX_QP_INIT_RD_ATOM.put(response, Limits.MAX_DEPTH - 1);
    MixDeviceAttr.MAX_RES_RD_ATOM.put(
        response, Math.min((settings.rxDepth() - 1L) * endpoints, Integer.MAX_VALUE));
    MixDeviceAttr.PHYS_PORT_CNT.put(response, 1);
    MixDeviceAttr.ATOMIC_CAP.put(response, GLOBAL_ATOMICS);
    return response;
  }

  static ByteBuffer ofPort(ByteBuffer request) {
    if (MixHdr.REQ_ID.get(request) != 1) {
      throw new Refused(MixStatus.EFAULT, "the device has only port 1");
    }
    ByteBuffer response = Mix.response(MixOp.QUERY_PORT, MixPortAttr.LAYOUT);
    MixPortAttr.MAX_MSG_SZ.put(response, Limits.MAX_MESSAGE_BYTES);
    MixPortAttr.STATE.put(response, PORT_ACTIVE);
    MixPortAttr.LINK_LAYER.put(response, ETHERNET);
    return response;
  }
}
