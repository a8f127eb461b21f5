package io.mpxyd.daemon.cm;

import io.mpxyd.protocol.mcm.CmMessage;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The connections with one daemon. A message from it can match no others. */
final class RouteTable {
  private static final int MAX_REMEMBERED = 1024;

  private final Map<Integer, CmConnection> byOurNumber = new LinkedHashMap<>();
  private final Int2ObjectHashMap<CmConnection> byRequesterNumber = new Int2ObjectHashMap<>();

  /**
   * How the latest requests ended, so that a repeated REQ is refused again and not raised twice.
   */
  private final Map<Long, CmMessage> refusals = new LinkedHashMap<>();

  boolean isEmpty() {
    return byOurNumber.isEmpty();
  }

  List<CmConnection> connections() {
    return List.copyOf(byOurNumber.values());
  }

  void add(CmConnection connection) {
    byOurNumber.put(connection.number(), connection);
    if (!connection.isActive()) {
      byRequesterNumber.put(connection.theirNumber(), connection);
    }
  }

  void remove(CmConnection connection) {
    byOurNumber.remove(connection.number());
    if (!connection.isActive()) {
      byRequesterNumber.remove(connection.theirNumber());
    }
  }

  /** A requester names no target number until it has had the REP. */
  @Nullable CmConnection find(CmMessage message) {
    return message.target().number() == 0
        ? byRequesterNumber.get(message.source().number())
        : byOurNumber.get(message.target().number());
  }

  void remember(CmMessage refusal) {
    refusals.put(refusal.id(), refusal);
    if (refusals.size() > MAX_REMEMBERED) {
      refusals.remove(refusals.keySet().iterator().next());
    }
  }

  List<CmMessage> refusals() {
    return List.copyOf(refusals.values());
  }

  @Nullable CmMessage refusalOf(long id) {
    return refusals.get(id);
  }
}
