package io.mpxyd.daemon.engine.ibverbs;

import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.daemon.device.Path;
import java.nio.ByteBuffer;

/** From our port, as it was at one moment, to another: all that an ibv_ah_attr holds. */
record Way(PortReader.Reading from, Path to, VerbsSettings settings) {
  private static final int GID_INDEX_AT = 20;
  private static final int HOP_LIMIT_AT = 21;
  private static final int TRAFFIC_CLASS_AT = 22;
  private static final int LID_AT = 24;
  private static final int SERVICE_LEVEL_AT = 26;
  private static final int GLOBAL_AT = 29;
  private static final int PORT_AT = 30;
  private static final byte HOP_LIMIT = 64;

  void put(ByteBuffer fields, int at) {
    fields.put(at + PORT_AT, (byte) from.number());
    fields.put(at + SERVICE_LEVEL_AT, (byte) settings.serviceLevel());
    if (!from.port().ethernet()) {
      fields.putShort(at + LID_AT, (short) to.lid());
    }
    if (!to.gid().isNone()) {
      fields.put(at, to.gid().bytes()).put(at + GLOBAL_AT, (byte) 1);
      fields.put(at + GID_INDEX_AT, (byte) from.gidIndex()).put(at + HOP_LIMIT_AT, HOP_LIMIT);
      fields.put(at + TRAFFIC_CLASS_AT, (byte) settings.trafficClass());
    }
  }

  @Override
  public String toString() {
    return from.port().ethernet() ? "GID " + to.gid() : "LID " + to.lid();
  }
}
