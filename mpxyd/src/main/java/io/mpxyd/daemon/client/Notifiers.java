package io.mpxyd.daemon.client;

import io.mpxyd.channel.Ring;
import io.mpxyd.daemon.config.Resource;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixNotifier;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A connection's part in notices: a session's key and notifiers, or else its being a notifier. That
 * is a socket of which only we hold this end, so no client can make a write to it block.
 */
final class Notifiers {
  /** A bit for each tag, in an array that may have doubled. */
  private static final int HEAP_BYTES = 2 * Ring.TAGS / Byte.SIZE;

  private final Client client;
  private final Outbox outbox;
  private final Map<Long, Notifiers> byKey;
  private final RandomGenerator random;
  private final Int2ObjectHashMap<Notifier> byId = new Int2ObjectHashMap<>();
  private long key;
  private int lastId;
  private @Nullable Notifier own;

  Notifiers(Client client, Map<Long, Notifiers> byKey, RandomGenerator random) {
    this.client = client;
    this.outbox = client.outbox;
    this.byKey = byKey;
    this.random = random;
  }

  boolean isNotifier() {
    return own != null;
  }

  void tellKey(ByteBuffer request) {
    if (!client.can(Mix.CAN_NOTIFY)) {
      throw new Refused(MixStatus.EPERM, "notifiers need their capability: ask for it in HELLO");
    }
    while (key == 0) {
      long drawn = random.nextLong();
      if (drawn != 0 && byKey.putIfAbsent(drawn, this) == null) {
        key = drawn;
      }
    }
    MixNotifier.KEY.put(request, key);
    client.respond(request);
  }

  /** Makes this connection a notifier of the session that has the key. */
  void open(ByteBuffer request) {
    Notifiers session = byKey.get(MixNotifier.KEY.getLong(request));
    if (session == null) {
      // No rule is broken: its session may have ended while the request was on its way.
      client.dismiss(
          MixStatus.EINVAL, "no session has the key in this NOTIFIER_OPEN: open a new one");
      return;
    }
    client.account.requireRoom(Resource.HEAP_BYTES, HEAP_BYTES);
    client.account.charge(Resource.HEAP_BYTES, HEAP_BYTES);
    do {
      session.lastId++;
    } while (session.lastId == 0 || session.byId.containsKey(session.lastId));
    own = new Notifier(session, session.lastId);
    session.byId.put(own.id, own);
    MixNotifier.ID.put(request, own.id);
    client.count(Counter.NOTIFIERS_OPENED);
    client.respond(request);
  }

  /** For a ring of this session that has moved. Without a notifier, its word may hold anything. */
  void onMoved(Ring ring) {
    long armed = byId.isEmpty() ? 0 : ring.claimNotice();
    Notifier notifier = armed == 0 ? null : byId.get(Ring.notifierOf(armed));
    if (notifier != null) {
      notifier.tell(Ring.tagOf(armed));
    }
  }

  void onRoomInSocket() {
    if (own != null) {
      own.payOwed();
    }
  }

  void close() {
    byKey.remove(key);
    List.copyOf(byId.values()).forEach(Notifier::end);
    if (own != null) {
      own.session.byId.remove(own.id);
      client.account.refund(Resource.HEAP_BYTES, HEAP_BYTES);
    }
  }

  private final class Notifier {
    final Notifiers session;
    final int id;
    private final ByteBuffer notice = Mix.framed(Mix.message(MixOp.NOTICE));

    /** The tags that found the socket full. They are paid in turn, so that none starves. */
    private final BitSet owed = new BitSet();

    private int nextOwed;

    Notifier(Notifiers session, int id) {
      this.session = session;
      this.id = id;
    }

    void tell(int tag) {
      if (outbox.isStalled()) {
        owed.set(tag);
      } else {
        MixHdr.REQ_ID.put(notice, Mix.LENGTH_BYTES, tag);
        client.count(Counter.NOTICES);
        outbox.sendCopy(notice.clear());
      }
    }

    void payOwed() {
      while (!owed.isEmpty() && !outbox.isStalled()) {
        int tag = owed.nextSetBit(nextOwed);
        tag = tag >= 0 ? tag : owed.nextSetBit(0);
        owed.clear(tag);
        nextOwed = tag + 1;
        tell(tag);
      }
    }

    void end() {
      client.onGone();
    }
  }
}
