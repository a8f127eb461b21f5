package io.mpxyd.daemon.datagram;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.daemon.proxy.QueuePair;
import io.mpxyd.daemon.proxy.queue.CompletionRing;
import io.mpxyd.daemon.proxy.queue.Reporter;
import io.mpxyd.daemon.proxy.queue.Request;
import io.mpxyd.daemon.proxy.queue.WorkQueue;
import io.mpxyd.daemon.proxy.ring.RingOwner;
import io.mpxyd.daemon.proxy.staging.CopyRing;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Load;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.daemon.time.Watches.Watch;
import io.mpxyd.protocol.link.Datagram;
import io.mpxyd.protocol.mcm.Opcode;
import io.mpxyd.protocol.mcm.WcStatus;
import io.mpxyd.protocol.mix.MixAsync;
import io.mpxyd.protocol.mix.MixPairState;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair for datagrams, from one RESET to the next, and its sending half. A send has
 * succeeded once its bytes are copied to a feed.
 */
public final class DatagramPair extends Strand {
  public static final int HEAP_BYTES = Backlog.OWN_BYTES + 1024;

  /** A send's remote address has its destination's id, its target's number above that, and this. */
  private static final long GLOBAL = 1L << 63;

  private static final int NUMBER_MASK = 0xffffff;

  /** How far the oldest send has come. */
  private enum Step {
    NONE,
    FETCHED,
    AWAITS_FEED,
    /** It has waited, so it goes ahead of the pairs that have not. */
    MAY_GO,
    DONE
  }

  public int qkey;

  final Correspondent client;
  final IntConsumer events;
  final Inbox inbox;

  private final int number;
  private final QueuePair.Parts parts;
  private final WorkQueue sends;
  private final Reporter reporter;
  private final Watch watch;
  private final Request send = new Request();
  private int state = MixPairState.RESET;
  private Step step = Step.NONE;
  private @Nullable Feed awaited;
  private long awaitedSince;
  private long sentBytes;
  private boolean drainIsAwaited;
  private boolean inboxIsDue;
  private boolean failureIsDue;

  /** The events are told types of {@link MixAsync}. */
  public DatagramPair(
      Exchange exchange,
      Correspondent client,
      int number,
      QueuePair.Parts parts,
      CompletionRing receiveCompletions,
      CopyRing copies,
      IntConsumer events) {
    super(exchange);
    this.client = client;
    this.number = number;
    this.parts = parts;
    this.events = events;
    RingOwner owner = client.rings();
    sends = new WorkQueue(exchange.proxy.rings(), owner, parts.sendRing());
    sends.setZone(parts.zone());
    sends.setNumbered();
    watch = exchange.proxy.rings().watch(owner, parts.sendRing(), this::look);
    reporter =
        new Reporter(
            parts.completions(), parts.token(), owner.timers(), this::onNoRoom, watch::start);
    inbox = new Inbox(this, parts, receiveCompletions, copies);
    parts.zone().addUser();
    exchange.pairs.put(number, this);
    watch.start();
  }

  /** Goes on in the rings of one that has been closed, and drops what that had posted. */
  public void succeed(DatagramPair earlier) {
    sends.succeed(earlier.sends);
    if (parts.ownsReceives()) {
      parts.receives().work.succeed(earlier.parts.receives().work);
    }
  }

  public Watch watch() {
    return watch;
  }

  public int state() {
    return state;
  }

  /** Takes a step that has been checked, to any state but RESET. */
  public void enter(int next, boolean tellWhenDrained) {
    if (next != MixPairState.SQD) {
      drainIsAwaited = false;
      sends.thaw();
    } else if (state != next) {
      drainIsAwaited = tellWhenDrained;
      sends.freeze();
    }
    state = next;
    if (next == MixPairState.ERR) {
      stopAwaiting();
      inbox.flush();
    }
    watch.start();
  }

  @Override
  public Load load() {
    Stall stall = reporter.awaitsRoom() ? reporter.stall() : inbox.stall();
    if (stall == null && awaited != null) {
      boolean limited = awaited.nanosSinceLimited() == 0;
      stall =
          new Stall(limited ? Stall.Reason.BANDWIDTH_LIMIT : Stall.Reason.LINK_FULL, awaitedSince);
    }
    return new Load(
        sends.depth(), parts.receives().work.depth(), 0, sentBytes, inbox.receivedBytes, stall);
  }

  @Override
  public void close() {
    state = MixPairState.RESET;
    exchange.pairs.remove(number);
    stopAwaiting();
    watch.stop();
    sends.thaw();
    sends.close();
    reporter.close();
    inbox.close();
    parts.zone().removeUser();
  }

  boolean admits(int key) {
    return key == qkey && state >= MixPairState.RTR && state != MixPairState.ERR;
  }

  void onFeedMoved() {
    awaited = null;
    step = Step.MAY_GO;
    watch.start();
  }

  void onNoRoom() {
    exchange.counters.increment(Counter.COMPLETION_STALLS);
  }

  /** This and the next are for the inbox, where it may not go on at once. */
  void proceedSoon() {
    if (state != MixPairState.RESET) {
      inboxIsDue = true;
      watch.start();
    }
  }

  void failSoon() {
    failureIsDue = true;
    watch.start();
  }

  private boolean look() {
    boolean moved = inboxIsDue || failureIsDue;
    if (inboxIsDue) {
      inboxIsDue = false;
      inbox.proceed();
    }
    if (failureIsDue) {
      failureIsDue = false;
      enter(MixPairState.ERR, false);
    }
    sends.refresh();
    for (boolean more = state >= MixPairState.RTS;
        more && finishSend();
        more = client.maySendMore()) {
      moved = true;
    }
    if (drainIsAwaited && step == Step.NONE && sends.waiting() == 0) {
      drainIsAwaited = false;
      events.accept(MixAsync.SQ_DRAINED);
    }
    return moved;
  }

  /** False if there is none, or if it must wait. */
  private boolean finishSend() {
    if (step == Step.NONE && sends.waiting() > 0) {
      sends.fetchDatagram(send);
      step = Step.FETCHED;
    }
    if (step == Step.FETCHED || step == Step.MAY_GO) {
      step = dispatch();
    }
    if (step != Step.DONE) {
      return false;
    }
    boolean reported =
        (send.status == WcStatus.SUCCESS && !send.signalled) || reporter.complete(send);
    sends.setBlocked(!reported);
    if (reported) {
      sends.finish(1);
      step = Step.NONE;
    }
    return reported;
  }

  private Step dispatch() {
    if (state == MixPairState.SQE || state == MixPairState.ERR) {
      send.fail(WcStatus.FLUSHED, false);
      return Step.DONE;
    }
    Destination destination = client.destination((int) send.remoteAddress);
    int fault = faultOfSend();
    if (destination == null || fault != WcStatus.SUCCESS) {
      send.fail(destination == null ? WcStatus.LOCAL_PROTECTION : fault, false);
      enter(MixPairState.SQE, false);
      return Step.DONE;
    }
    Feed feed = destination.feed();
    if (feed == null) {
      destination.lose(1);
    } else if (feed.holdsUp(this, send.length, step == Step.MAY_GO)) {
      awaited = feed;
      awaitedSince = exchange.timers.now();
      return Step.AWAITS_FEED;
    } else {
      int target = (int) (send.remoteAddress >>> Integer.SIZE) & NUMBER_MASK;
      feed.add(send, number, target, send.key < 0 ? qkey : send.key, flags());
    }
    count();
    return Step.DONE;
  }

  private int faultOfSend() {
    if (send.status != WcStatus.SUCCESS || !send.regionsAreOpen()) {
      return WcStatus.LOCAL_PROTECTION;
    }
    if (send.length > Datagram.MTU) {
      return WcStatus.LOCAL_LENGTH;
    }
    return send.isStaged() ? WcStatus.LOCAL_PROTECTION : WcStatus.SUCCESS;
  }

  private int flags() {
    return (Opcode.hasImmediate(send.opcode) ? CompletionSlot.HAS_IMMEDIATE : 0)
        | (send.solicited ? CompletionSlot.SOLICITED : 0)
        | ((send.remoteAddress & GLOBAL) != 0 ? CompletionSlot.GLOBAL : 0);
  }

  private void count() {
    sentBytes += send.length;
    exchange.counters.add(Counter.BYTES_OUT, send.length);
    exchange.counters.increment(Counter.UD_SENT);
    exchange.counters.increment(Counter.REQUESTS_DONE);
  }

  private void stopAwaiting() {
    if (awaited != null) {
      awaited.stopWaiting(this);
      awaited = null;
      step = Step.FETCHED;
    }
  }
}
