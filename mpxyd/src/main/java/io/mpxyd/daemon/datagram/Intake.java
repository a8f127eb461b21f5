package io.mpxyd.daemon.datagram;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Inflow;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.link.Datagram;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.McmFeed;
import io.mpxyd.protocol.mcm.McmNumbers;
import io.mpxyd.protocol.mcm.Progress;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The far end of a feed. It hands each datagram to its pair, and never makes the feed wait. */
public final class Intake extends Strand implements Landing {
  private static final int BUFFER_BYTES = Datagram.MAX_FRAME_BYTES + Datagram.BYTES + Datagram.MTU;

  public static final int HEAP_BYTES = BUFFER_BYTES + 1024;

  /** IP version 6, and a transport header next. */
  private static final long GRH_START = 6L << 60 | 0x1b << 8;

  /** Its payload length also counts the transport's two headers, and a checksum. */
  private static final int TRANSPORT_BYTES = 24;

  private static final int GIDS_AT = 8;

  final String peer;
  final int lid;
  private final int uid;
  private final boolean anyUser;
  private final byte[] gids;

  /** Begins with what has come of the next datagram. */
  private @Nullable Memory buffer;

  private int filled;
  private int arriving;
  private boolean damaged;

  /** The request has an mcm_feed. */
  public Intake(Exchange exchange, CmMessage request, String peer, byte[] ourGid) {
    super(exchange);
    this.peer = peer;
    ByteBuffer data = request.data();
    uid = request.user();
    lid = McmFeed.LID.get(data);
    anyUser = exchange.proxy.settings().pairsAcrossUsers() && McmNumbers.ANY_USER.get(data) != 0;
    gids = ByteBuffer.allocate(2 * ourGid.length).put(McmFeed.GID.get(data, 0)).put(ourGid).array();
  }

  @Override
  public void onHeader(Inflow link, int at) {
    int word = link.buffer().getInt(at);
    if (ImmediateWord.type(word) != LinkFrames.DATAGRAMS) {
      super.onHeader(link, at);
    }
    arriving = ImmediateWord.slot(word);
    if (arriving > Datagram.MAX_FRAME_BYTES) {
      breakOff("a frame of datagrams is too long");
    }
    if (damaged) {
      link.land(null, arriving);
      return;
    }
    if (buffer == null) {
      buffer = Memory.allocate(BUFFER_BYTES);
    }
    link.target().clear();
    link.target().add(buffer, filled, arriving);
    link.land(this, arriving);
  }

  @Override
  public boolean mayContinue() {
    return true;
  }

  @Override
  public void landed() {
    ByteBuffer bytes = Objects.requireNonNull(buffer).window(0);
    int end = filled + arriving;
    int taken = take(bytes, 0, end);
    filled = end - taken;
    bytes.put(0, bytes, taken, filled);
  }

  @Override
  public Progress pause() {
    filled = 0;
    return super.pause();
  }

  /** Takes the datagrams that lie whole in that range, and returns where they end. */
  int take(ByteBuffer bytes, int from, int end) {
    int at = from;
    while (end - at >= Datagram.BYTES) {
      if (Datagram.LENGTH.get(bytes, at) > Datagram.MTU) {
        breakOff("a datagram is longer than the MTU");
        return end;
      }
      if (end - at < Datagram.size(bytes, at)) {
        break;
      }
      deliver(bytes, at);
      at += Datagram.size(bytes, at);
    }
    return at;
  }

  /** The header that a datagram with those flags and that length would have had on InfiniBand. */
  void putGrh(ByteBuffer target, int at, int flags, int length) {
    int immediate = (flags & CompletionSlot.HAS_IMMEDIATE) != 0 ? Integer.BYTES : 0;
    int packet = TRANSPORT_BYTES + immediate + ((length + 3) & ~3);
    target.putLong(at, GRH_START | (long) packet << 16).put(at + GIDS_AT, gids);
  }

  private void deliver(ByteBuffer bytes, int at) {
    DatagramPair pair = exchange.pairs.get(Datagram.TARGET.get(bytes, at));
    if (pair == null || !pair.admits(Datagram.QKEY.get(bytes, at))) {
      exchange.counters.increment(Counter.UD_REFUSED);
    } else if (!anyUser && pair.client.uid() != uid) {
      exchange.errors.report(
          Counter.UD_REFUSED,
          "a datagram from " + peer,
          "its sender has another user id: run both as one user, or set pairs_across_users in both daemons");
    } else {
      try {
        pair.inbox.add(this, bytes, at);
      } catch (RuntimeException fault) {
        pair.client.rings().onFault(fault);
      }
    }
  }

  private void breakOff(String rule) {
    damaged = true;
    exchange.errors.report(Counter.PEER_PROTOCOL_ERRORS, toString(), rule);
    broken(Cause.PROTOCOL_ERROR, "the peer's daemon broke the protocol: " + rule);
  }
}
