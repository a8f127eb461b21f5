package io.mpxyd.daemon.engine.ibverbs;

import io.mpxyd.channel.NativeStruct;
import io.mpxyd.daemon.fabric.verbs.device.DeviceException;
import io.mpxyd.daemon.fabric.verbs.device.Gid;
import io.mpxyd.daemon.fabric.verbs.device.Port;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import jnr.ffi.Pointer;

/** Asks for a port's state and address. Of a RoCE port's many GIDs it picks one. */
final class PortReader {
  /** The port, and the place of its GID in the device's table. */
  record Reading(Port port, int gidIndex, long messageBytes) {}

  private record Entry(int index, Gid gid, boolean routable) {}

  private static final int ATTRIBUTE_BYTES = 52;
  private static final int STATE_AT = 0;
  private static final int ACTIVE_MTU_AT = 8;
  private static final int GID_COUNT_AT = 12;
  private static final int MESSAGE_BYTES_AT = 20;
  private static final int LID_AT = 34;
  private static final int LINK_LAYER_AT = 46;
  private static final int ACTIVE = 4;
  private static final int ETHERNET = 2;

  private static final int ENTRY_BYTES = 32;
  private static final int GID_TYPE_AT = 24;
  private static final int ROCE_V2 = 2;

  private final Ibverbs verbs;
  private final long context;
  private final int number;
  private final Comparator<Entry> preference;
  private final NativeStruct attributes = new NativeStruct(ATTRIBUTE_BYTES);
  private final NativeStruct entry = new NativeStruct(ENTRY_BYTES);

  PortReader(Ibverbs verbs, long context, int number, List<Gid> hints) {
    this.verbs = verbs;
    this.context = context;
    this.number = number;
    preference =
        Comparator.comparing(Entry::routable)
            .thenComparingInt(each -> sharedBits(each.gid(), hints))
            .thenComparing(each -> each.gid().isIpv4())
            .thenComparing(each -> !isLinkLocal(each.gid()))
            .thenComparingInt(each -> -each.index());
  }

  int number() {
    return number;
  }

  Reading read() throws DeviceException {
    Refusals.check(verbs.ibv_query_port(context, number, attributes.address), "query the port");
    ByteBuffer fields = attributes.bytes;
    boolean ethernet = fields.get(LINK_LAYER_AT) == ETHERNET;
    Entry chosen =
        IntStream.range(0, ethernet ? fields.getInt(GID_COUNT_AT) : 1)
            .mapToObj(this::entry)
            .filter(each -> !each.gid().isNone())
            .max(preference)
            .orElse(new Entry(0, Gid.NONE, false));
    return new Reading(
        new Port(
            fields.getInt(STATE_AT) == ACTIVE && !chosen.gid().isNone(),
            ethernet,
            fields.getChar(LID_AT),
            chosen.gid(),
            fields.getInt(ACTIVE_MTU_AT)),
        chosen.index(),
        Integer.toUnsignedLong(fields.getInt(MESSAGE_BYTES_AT)));
  }

  private Entry entry(int index) {
    entry.bytes.put(0, new byte[ENTRY_BYTES]);
    byte[] gid = new byte[2 * Long.BYTES];
    if (query(index) == 0) {
      entry.bytes.get(0, gid);
    }
    return new Entry(index, Gid.of(gid), entry.bytes.getInt(GID_TYPE_AT) == ROCE_V2);
  }

  private int query(int index) {
    try {
      Pointer into = Pointer.wrap(jnr.ffi.Runtime.getRuntime(verbs), entry.address);
      return verbs._ibv_query_gid_ex(context, number, index, into, 0, ENTRY_BYTES);
    } catch (UnsatisfiedLinkError olderLibrary) {
      return verbs.ibv_query_gid(context, number, index, entry.address);
    }
  }

  /** The longest prefix that it shares with any hint. */
  private static int sharedBits(Gid gid, List<Gid> hints) {
    int most = 0;
    for (Gid hint : hints) {
      int high = Long.numberOfLeadingZeros(gid.high() ^ hint.high());
      int low = high < Long.SIZE ? 0 : Long.numberOfLeadingZeros(gid.low() ^ hint.low());
      most = Math.max(most, high + low);
    }
    return most;
  }

  private static boolean isLinkLocal(Gid gid) {
    return gid.high() >>> 48 == 0xfe80;
  }
}
