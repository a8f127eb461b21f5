package io.mpxyd.provider;

import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixDisconnect;
import io.mpxyd.protocol.mix.MixOp;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The life of an endpoint's queue pair: it is made, a connection is started on it, stands and ends.
 * It can be asked to end at any of those steps. Under the monitor's lock, except for reading.
 */
final class Connection {
  /** When the program gets its endpoint. */
  enum Handover {
    AT_ONCE,
    ONCE_STARTED,
    ONCE_ESTABLISHED
  }

  /**
   * Who is at the other end, and how to reach them.
   *
   * @param prepared what must succeed before the pair is asked for
   * @param start sends the CONNECT or the CM_ACCEPT, and sees to the outcome started
   */
  record Opening(
      Address peer, Handover handover, Outcome<?> prepared, Consumer<Connection> start) {}

  /** An endpoint or a stream. */
  interface User {
    Connection connection();
  }

  private static final Failure ABORTED = new Failure(ErrorCode.ABORTED, "it was aborted");

  final Address peer;
  final Handle pair;

  /** Succeeds once the daemon is connecting or accepting. Failing it aborts the connection. */
  final Outcome<Boolean> started;

  /** Succeeds once the endpoint is the program's. If it fails, the program never hears of it. */
  final Outcome<Boolean> handedOver;

  final Outcome<Ended> ended;
  volatile long id;
  volatile long peerUid;

  /** Whether the peer asked for it. */
  boolean accepted;

  volatile ByteBuffer peerData = ByteBuffer.allocate(0);
  private final Session session;
  private final Handover handover;
  private final Field.Unsigned idField;
  private final BooleanSupplier isPublished;
  private volatile boolean established;

  /** Why we aborted it, which says more than the daemon can. */
  private @Nullable Failure ownCause;

  private boolean ending;
  private long endDeadline;
  private boolean delayed;

  /** The field has the pair's id in the response that makes it. A close waits for isPublished. */
  Connection(
      Session session, Opening opening, Field.Unsigned idField, BooleanSupplier isPublished) {
    this.session = session;
    this.idField = idField;
    this.isPublished = isPublished;
    peer = opening.peer();
    handover = opening.handover();
    pair = new Handle(session, "endpoint", made -> Mix.message(MixOp.QP_FREE, idField.get(made)));
    started = session.monitor.outcome();
    handedOver = session.monitor.outcome();
    ended = session.monitor.outcome();
    if (handover == Handover.AT_ONCE) {
      handedOver.succeed(true);
    } else if (handover == Handover.ONCE_STARTED) {
      handedOver.follow(started);
    }
    handedOver.onFailure(started::fail);
    started.onFailure(handedOver::fail);
    started.onFailure(this::abort);
    pair.made.onSuccess(
        made -> {
          if (!started.isKnown()) {
            opening.start().accept(this);
          }
        });
  }

  int queuePair() {
    return idField.get(pair.made.get());
  }

  byte[] peerPrivateData() {
    ByteBuffer data = peerData;
    byte[] copy = new byte[data.capacity()];
    data.get(0, copy);
    return copy;
  }

  boolean isAnnounced() {
    return handover != Handover.ONCE_ESTABLISHED;
  }

  boolean isHandedOverAtOnce() {
    return handover == Handover.AT_ONCE;
  }

  /** Whether it stands, or never will. */
  boolean isSettled() {
    return established || ended.isKnown();
  }

  /** The earliest deadline that it has been given to end by. */
  long endDeadline() {
    return endDeadline;
  }

  void onCloseDelayed(long timeoutMs) {
    delayed = true;
    endDeadline = session.monitor.now() + TimeUnit.MILLISECONDS.toNanos(timeoutMs);
  }

  /** Without the lock. False if it outlasts that deadline and each that the daemon then names. */
  boolean awaitEnd(long deadline) {
    long until = deadline;
    while (!session.monitor.await(ended, until + Deadlines.GRACE_NANOS)) {
      long next = session.monitor.get(() -> delayed ? endDeadline : deadline);
      if (next - until <= 0 || Thread.currentThread().isInterrupted()) {
        return false;
      }
      until = next;
    }
    return true;
  }

  void abort(Failure why) {
    if (ownCause == null) {
      ownCause = why;
      askToEnd(0);
    }
  }

  /** Delivers for at most that long, and 0 aborts. It can only bring the deadline forward. */
  void askToEnd(long timeoutNanos) {
    long deadline = session.monitor.now() + timeoutNanos;
    if (ended.isKnown() || (ending && timeoutNanos > 0 && deadline - endDeadline >= 0)) {
      return;
    }
    ending = true;
    endDeadline = deadline;
    if (timeoutNanos > 0) {
      started.onSuccess(
          yes -> disconnect(isPublished, () -> Deadlines.millis(deadline - session.monitor.now())));
    } else if (!started.isKnown()) {
      started.fail(ABORTED);
    } else {
      pair.withdraw(ownCause != null ? ownCause : ABORTED);
      disconnect(pair.made::isKnown, () -> 0);
    }
  }

  void onEstablished(CmMessage answer) {
    if (answer.op() == CmOp.REP) {
      peerData = answer.data();
      peerUid = Integer.toUnsignedLong(answer.user());
    }
    established = true;
    handedOver.succeed(true);
  }

  void onEnded(Failure why) {
    boolean ours = ownCause != null && session.lost() == null;
    Failure cause = (ours ? Objects.requireNonNull(ownCause) : why).about(this);
    ended.succeed(new Ended(cause));
    started.fail(why);
    handedOver.fail(cause);
  }

  @Override
  public String toString() {
    return "connection " + HexFormat.of().toHexDigits(id) + " with " + peer;
  }

  private void disconnect(BooleanSupplier isReady, LongSupplier timeoutMs) {
    if (ended.isKnown()) {
      return;
    }
    session.sendWhen(
        () -> ended.isKnown() || isReady.getAsBoolean(),
        () -> {
          if (ended.isKnown() || pair.made.value() == null) {
            return null;
          }
          ByteBuffer request = Mix.message(MixOp.DISCONNECT);
          MixDisconnect.QP_ID.put(request, queuePair());
          MixDisconnect.TIMEOUT_MS.put(request, timeoutMs.getAsLong());
          return request;
        });
  }
}
