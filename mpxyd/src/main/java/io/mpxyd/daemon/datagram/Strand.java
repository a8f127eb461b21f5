package io.mpxyd.daemon.datagram;

import io.mpxyd.daemon.cm.ConnectionEvents;
import io.mpxyd.daemon.cm.Traffic;
import io.mpxyd.daemon.fabric.Frames;
import io.mpxyd.daemon.fabric.Inflow;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.LaterCopy;
import io.mpxyd.daemon.fabric.Outflow;
import io.mpxyd.daemon.stats.Load;
import io.mpxyd.daemon.stats.Tally;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.Ending;
import io.mpxyd.protocol.mcm.Progress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Traffic that is never answered, and so has nothing to drain, to explain or to send again. A feed
 * and its intake are the two ends of a connection, and a datagram pair is one with none.
 */
abstract class Strand implements Traffic, Frames, ConnectionEvents {
  /** They mean nothing here, but a REQ must have some. */
  private static final CmMessage.Rings RINGS = new CmMessage.Rings(1, 1);

  private static final Progress NO_PROGRESS = new Progress(0, 0, false, false, 0);
  private static final Load NO_LOAD = new Load(0, 0, 0, 0, 0, null);

  final Exchange exchange;
  Lane lane = Lane.NONE;
  private @Nullable Supervisor supervisor;
  private String name = "a datagram pair";

  Strand(Exchange exchange) {
    this.exchange = exchange;
  }

  /** Ends its connection now, if it has one. */
  final void stop(Cause cause, String text) {
    if (supervisor != null) {
      supervisor.endConnection(cause, text);
    }
  }

  @Override
  public final void supervise(Supervisor connection, String itsName) {
    supervisor = connection;
    name = itsName;
    exchange.strands.add(this);
  }

  @Override
  public void start(Lane opened, CmMessage.Rings ours, CmMessage.Rings theirs) {
    lane = opened;
  }

  @Override
  public Ending end(Cause cause, @Nullable Ending theirs) {
    lane.close();
    lane = Lane.NONE;
    exchange.strands.remove(this);
    return Ending.of(cause);
  }

  @Override
  public final void broken(Cause cause, String text) {
    exchange.timers.soon(() -> stop(cause, text));
  }

  @Override
  public final void onFault(RuntimeException fault) {
    exchange.errors.reportInternal(name, fault);
  }

  @Override
  public void onHeader(Inflow link, int at) {
    throw new ProtocolViolation("a frame is not of its connection's kind");
  }

  @Override
  public final String toString() {
    return name;
  }

  @Override
  public final boolean isFresh() {
    return false;
  }

  @Override
  public final CmMessage.Rings rings() {
    return RINGS;
  }

  @Override
  public final Frames frames() {
    return this;
  }

  @Override
  public final Object owner() {
    return this;
  }

  @Override
  public Progress pause() {
    return NO_PROGRESS;
  }

  @Override
  public Load load() {
    return NO_LOAD;
  }

  /** What moves is booked by peer, through {@link Correspondent#tally}. */
  @Override
  public final Tally tally() {
    return new Tally();
  }

  @Override
  public long nanosSinceLimited() {
    return Long.MAX_VALUE;
  }

  @Override
  public final Optional<String> explain(Cause cause) {
    return Optional.empty();
  }

  @Override
  public boolean isDraining() {
    return false;
  }

  @Override
  public final boolean usesClosedMemory() {
    return false;
  }

  @Override
  public boolean write(Outflow link) {
    return false;
  }

  @Override
  public final boolean owesResults() {
    return false;
  }

  @Override
  public final boolean writeResults(Outflow link) {
    return false;
  }

  @Override
  public int deliverTo(Frames other, int budgetBytes, LaterCopy later) {
    return 0;
  }

  @Override
  public void establish(CmMessage.Rings ours, CmMessage.Rings theirs) {}

  @Override
  public final void resume(Progress theirs) {}

  @Override
  public void drain() {}

  @Override
  public void close() {}

  @Override
  public final void onEstablished(CmMessage answer) {}

  @Override
  public void onEnded(Cause cause, String text, byte[] privateData) {}

  @Override
  public final void onCloseDelayed(long timeoutMs) {}
}
