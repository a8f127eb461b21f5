package io.mpxyd.protocol.catalogue;

import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.link.Datagram;
import io.mpxyd.protocol.link.FrameLayouts;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.link.LinkProof;
import io.mpxyd.protocol.mcm.McmAddr;
import io.mpxyd.protocol.mcm.McmEnding;
import io.mpxyd.protocol.mcm.McmFeed;
import io.mpxyd.protocol.mcm.McmMsg;
import io.mpxyd.protocol.mcm.McmMsgCompat;
import io.mpxyd.protocol.mcm.McmNumbers;
import io.mpxyd.protocol.mcm.McmWcRx;
import io.mpxyd.protocol.mcm.McmWrRx;
import io.mpxyd.protocol.mcm.McmWrRx2014;
import io.mpxyd.protocol.mcm.McmWrcInfo;
import io.mpxyd.protocol.mcm.McmWrcInfo2014;
import io.mpxyd.protocol.mcm.MixSge;
import io.mpxyd.protocol.mcm.MixWc;
import io.mpxyd.protocol.mcm.MixWr;
import io.mpxyd.protocol.mcm.VerbsExtension;
import io.mpxyd.protocol.mcm.WrcIdata;
import io.mpxyd.protocol.mix.MixAddress;
import io.mpxyd.protocol.mix.MixAnnex;
import io.mpxyd.protocol.mix.MixAsync;
import io.mpxyd.protocol.mix.MixAttr;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixCmCompat;
import io.mpxyd.protocol.mix.MixCmEvent;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixConnectAny;
import io.mpxyd.protocol.mix.MixCq;
import io.mpxyd.protocol.mix.MixDevAttr;
import io.mpxyd.protocol.mix.MixDeviceAttr;
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixDoorbell;
import io.mpxyd.protocol.mix.MixDtoComp;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixEvict;
import io.mpxyd.protocol.mix.MixGrant;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixKeyed;
import io.mpxyd.protocol.mix.MixListen;
import io.mpxyd.protocol.mix.MixMmapAddr;
import io.mpxyd.protocol.mix.MixMmapWr;
import io.mpxyd.protocol.mix.MixMr;
import io.mpxyd.protocol.mix.MixMrCompat;
import io.mpxyd.protocol.mix.MixNotifier;
import io.mpxyd.protocol.mix.MixOpen;
import io.mpxyd.protocol.mix.MixPair;
import io.mpxyd.protocol.mix.MixPairState;
import io.mpxyd.protocol.mix.MixPing;
import io.mpxyd.protocol.mix.MixPong;
import io.mpxyd.protocol.mix.MixPortAttr;
import io.mpxyd.protocol.mix.MixProvAttr;
import io.mpxyd.protocol.mix.MixPz;
import io.mpxyd.protocol.mix.MixQp;
import io.mpxyd.protocol.mix.MixQpAttr;
import io.mpxyd.protocol.mix.MixQueue;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.mix.MixRing;
import io.mpxyd.protocol.mix.MixRingQp;
import io.mpxyd.protocol.mix.MixSr;
import io.mpxyd.protocol.mix.MixSrq;
import io.mpxyd.protocol.mix.MixStatPage;
import io.mpxyd.protocol.mix.MixStream;
import io.mpxyd.protocol.mix.MixText;
import java.util.List;
import java.util.Optional;

/** Every structure, by its name on the wire. */
public final class Structures {
  public static final List<Layout> ALL =
      List.of(
          MixSge.LAYOUT,
          MixWr.LAYOUT,
          MixWc.LAYOUT,
          McmAddr.LAYOUT,
          McmWrcInfo.LAYOUT,
          McmWrcInfo2014.LAYOUT,
          McmMsg.LAYOUT,
          McmMsgCompat.LAYOUT,
          McmEnding.LAYOUT,
          WrcIdata.LAYOUT,
          McmWrRx.LAYOUT,
          McmWrRx2014.LAYOUT,
          McmWcRx.LAYOUT,
          MixHdr.LAYOUT,
          MixDevAttr.LAYOUT,
          MixOpen.LAYOUT,
          MixProvAttr.LAYOUT,
          MixAttr.LAYOUT,
          MixDeviceAttr.LAYOUT,
          MixPortAttr.LAYOUT,
          MixPz.LAYOUT,
          MixMr.LAYOUT,
          MixMrCompat.LAYOUT,
          MixListen.LAYOUT,
          MixQpAttr.LAYOUT,
          MixQp.LAYOUT,
          MixCq.LAYOUT,
          MixCm.LAYOUT,
          MixCmCompat.LAYOUT,
          MixCmEvent.LAYOUT,
          MixSr.LAYOUT,
          MixDtoComp.LAYOUT,
          MixMmapAddr.LAYOUT,
          MixMmapWr.LAYOUT,
          MixHello.LAYOUT,
          MixText.LAYOUT,
          MixRegion.LAYOUT,
          MixRing.LAYOUT,
          MixDoorbell.LAYOUT,
          MixNotifier.LAYOUT,
          MixGrant.LAYOUT,
          MixQueue.LAYOUT,
          MixRingQp.LAYOUT,
          MixConnect.LAYOUT,
          MixConnectAny.LAYOUT,
          MixDisconnect.LAYOUT,
          MixEnded.LAYOUT,
          MixEvict.LAYOUT,
          MixStatPage.LAYOUT,
          MixPing.LAYOUT,
          MixPong.LAYOUT,
          MixAddress.LAYOUT,
          MixKeyed.LAYOUT,
          MixPair.LAYOUT,
          MixPairState.LAYOUT,
          MixSrq.LAYOUT,
          MixAsync.LAYOUT,
          MixAnnex.LAYOUT,
          MixStream.LAYOUT,
          McmNumbers.LAYOUT,
          McmFeed.LAYOUT,
          Datagram.LAYOUT,
          LinkHello.LAYOUT,
          LinkProof.LAYOUT,
          FrameLayouts.PREFIX,
          FrameLayouts.WR,
          FrameLayouts.RUN,
          FrameLayouts.WC,
          FrameLayouts.CM,
          FrameLayouts.ECHO,
          FrameLayouts.RAIL,
          FrameLayouts.JOIN,
          FrameLayouts.RESUME,
          FrameLayouts.VERBS,
          FrameLayouts.ANNEX,
          FrameLayouts.STREAM,
          VerbsExtension.PROBE,
          VerbsExtension.CM,
          VerbsExtension.WC);

  private Structures() {}

  public static Optional<Layout> named(String name) {
    return ALL.stream().filter(layout -> layout.name().equals(name)).findAny();
  }
}
