package io.mpxyd.daemon.client;

import io.mpxyd.daemon.cm.CmConnection;
import io.mpxyd.daemon.cm.ConnectionEvents;
import io.mpxyd.daemon.proxy.QueuePair;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixCm;
import io.mpxyd.protocol.mix.MixEnded;
import io.mpxyd.protocol.mix.MixOp;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A client's queue pair, with its rings and its connection. It turns CM events into MIX ones. */
final class Endpoint implements ConnectionEvents {
  final int id;
  final QueuePair pair;
  final List<PlacedRing> rings;
  @Nullable CmConnection connection;

  private final Client client;

  Endpoint(Client client, int id, QueuePair pair, List<PlacedRing> rings) {
    this.client = client;
    this.id = id;
    this.pair = pair;
    this.rings = rings;
  }

  /** Ends it now, whether or not it has ever had a connection. */
  void end(Cause cause, String text) {
    if (connection != null) {
      connection.endConnection(cause, text);
    } else if (pair.isFresh()) {
      pair.end(cause, null);
      onEnded(cause, text, new byte[0]);
    }
  }

  @Override
  public void onEstablished(CmMessage answer) {
    ByteBuffer event = Mix.message(answer.op() == CmOp.REP ? MixOp.CM_REP : MixOp.CM_RTU);
    MixCm.QP_ID.put(event, id);
    answer.encode(event, MixCm.MSG_AT);
    client.send(event);
  }

  @Override
  public void onEnded(Cause cause, String text, byte[] privateData) {
    connection = null;
    ByteBuffer event = Mix.message(MixOp.ENDED);
    MixEnded.QP_ID.put(event, id);
    MixEnded.CAUSE.put(event, cause.code);
    MixEnded.P_SIZE.put(event, privateData.length);
    MixEnded.P_DATA.put(event, 0, privateData);
    MixEnded.TEXT.put(event, 0, text);
    client.send(event);
  }
}
