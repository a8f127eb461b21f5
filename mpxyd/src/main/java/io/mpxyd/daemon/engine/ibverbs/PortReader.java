package io.mpxyd.daemon.engine.ibverbs;

import io.mpxyd.channel.NativeStruct;
import io.mpxyd.daemon.config.VerbsSettings;
import io.mpxyd.daemon.device.DeviceException;
import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.device.Port;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import jnr.ffi.Pointer;

/** Asks for a port's state and address. Of a RoCE port's many GIDs it picks one. */
final class PortReader {
  /**
   * The port, and the places of its GID and its P_Key in the device's tables.
   *
   * @param up whether it would be active but for its P_Key
   * @param gids all that it has
   */
  record Reading(
      int number,
      Port port,
      boolean up,
      List<Gid> gids,
      int gidIndex,
      int partitionIndex,
      long messageBytes) {}

  static final int NO_PARTITION = -1;

  private record Entry(int index, Gid gid, boolean routable) {}

  private static final int ATTRIBUTE_BYTES = 52;
  private static final int STATE_AT = 0;
  private static final int ACTIVE_MTU_AT = 8;
  private static final int GID_COUNT_AT = 12;
  private static final int MESSAGE_BYTES_AT = 20;
  private static final int PARTITION_COUNT_AT = 32;
  private static final int LID_AT = 34;
  private static final int LINK_LAYER_AT = 46;
  private static final int FLAGS_AT = 47;
  private static final int GRH_REQUIRED = 1;
  private static final int FULL_MEMBER = 0x8000;
  private static final int ACTIVE = 4;
  private static final int ETHERNET = 2;

  private static final int ENTRY_BYTES = 32;
  private static final int GID_TYPE_AT = 24;
  private static final int ROCE_V2 = 2;

  private final Ibverbs verbs;
  private final long context;
  private final int number;
  private final VerbsSettings settings;
  private final Comparator<Entry> preference;
  private final NativeStruct attributes = new NativeStruct(ATTRIBUTE_BYTES);
  private final NativeStruct entry = new NativeStruct(ENTRY_BYTES);

  PortReader(Ibverbs verbs, long context, int number, List<Gid> hints, VerbsSettings settings) {
    this.settings = settings;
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

  Reading read() throws DeviceException {
    Refusals.check(verbs.ibv_query_port(context, number, attributes.address), "query the port");
    ByteBuffer fields = attributes.bytes;
    boolean ethernet = fields.get(LINK_LAYER_AT) == ETHERNET;
    List<Entry> entries =
        IntStream.range(0, ethernet ? fields.getInt(GID_COUNT_AT) : 1)
            .mapToObj(this::entry)
            .filter(each -> !each.gid().isNone())
            .toList();
    Entry chosen = entries.stream().max(preference).orElse(new Entry(0, Gid.NONE, false));
    boolean up = fields.getInt(STATE_AT) == ACTIVE && !entries.isEmpty();
    // A traffic class has no other header to travel in.
    boolean global =
        ethernet || (fields.get(FLAGS_AT) & GRH_REQUIRED) != 0 || settings.trafficClass() != 0;
    int partition = settings.pkey() == 0 ? 0 : findPartition(fields.getChar(PARTITION_COUNT_AT));
    return new Reading(
        number,
        new Port(
            up && partition != NO_PARTITION,
            ethernet,
            global,
            fields.getChar(LID_AT),
            chosen.gid(),
            fields.getInt(ACTIVE_MTU_AT)),
        up,
        entries.stream().map(Entry::gid).toList(),
        chosen.index(),
        partition,
        Integer.toUnsignedLong(fields.getInt(MESSAGE_BYTES_AT)));
  }

  /** Two limited members cannot reach each other, so a full membership is preferred. */
  private int findPartition(int count) {
    int found = NO_PARTITION;
    for (int index = 0; index < count; index++) {
      if (verbs.ibv_query_pkey(context, number, index, entry.address) == 0) {
        int key = entry.bytes.duplicate().order(ByteOrder.BIG_ENDIAN).getChar(0);
        if (key == (settings.pkey() | FULL_MEMBER)) {
          return index;
        } else if (key != 0 && key == (settings.pkey() & ~FULL_MEMBER)) {
          found = index;
        }
      }
    }
    return found;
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
