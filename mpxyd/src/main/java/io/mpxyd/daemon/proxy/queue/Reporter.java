package io.mpxyd.daemon.proxy.queue;

import io.mpxyd.channel.CompletionSlot;
import io.mpxyd.daemon.fabric.Run;
import io.mpxyd.daemon.stats.Stall;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.WcStatus;
import org.jspecify.annotations.Nullable;

/** Writes one queue pair's completions. The entry for its establishment goes before any other. */
public final class Reporter {
  private static final long NEVER = -1;

  private final CompletionRing completions;
  private final int token;
  private final Timers timers;
  private final Runnable onFull;
  private final Runnable onRoom;
  private boolean establishmentDue;
  private long fullSince = NEVER;

  /** After it has refused an entry, onFull runs, and onRoom once there is room again. */
  public Reporter(
      CompletionRing completions, int token, Timers timers, Runnable onFull, Runnable onRoom) {
    this.completions = completions;
    this.token = token;
    this.timers = timers;
    this.onFull = onFull;
    this.onRoom = onRoom;
    completions.attach();
  }

  public void established() {
    establishmentDue = true;
    hasRoom();
  }

  /**
   * The last entry, with how many requests have ended. Like the next two, false if it must wait.
   */
  public boolean ended(long sends, long receives) {
    return put(sends, receives, 0, 0, CompletionSlot.outcome(CompletionSlot.KIND_ENDED, 0, 0));
  }

  public boolean complete(Request request) {
    boolean succeeded = request.status == WcStatus.SUCCESS;
    return put(
        request.id,
        succeeded ? request.value : 0,
        request.position,
        succeeded ? request.length : 0,
        CompletionSlot.outcome(request.opcode, request.status, request.reportedFlags()));
  }

  /** For a request of a run that has succeeded. */
  public boolean succeed(long id, int opcode, int position, int length) {
    return put(id, 0, position, length, CompletionSlot.outcome(opcode, WcStatus.SUCCESS, 0));
  }

  public int room() {
    return hasRoom() ? completions.room() : 0;
  }

  /** There must be room. */
  public void complete(Targets receives, Run run, int from) {
    completions.put(token, receives, run, from);
  }

  public boolean awaitsRoom() {
    return fullSince != NEVER;
  }

  public @Nullable Stall stall() {
    return awaitsRoom() ? new Stall(Stall.Reason.COMPLETION_QUEUE_FULL, fullSince) : null;
  }

  /** The client may have made room since the ring last looked. */
  public void lookForRoom() {
    if (awaitsRoom()) {
      completions.serveWaiting();
    }
  }

  public void close() {
    completions.detach(this);
  }

  void onRoom() {
    fullSince = NEVER;
    if (establishmentDue) {
      hasRoom();
    }
    onRoom.run();
  }

  private boolean put(long id, long value, int position, int length, int outcome) {
    if (!hasRoom()) {
      return false;
    }
    completions.put(token, id, value, position, length, outcome);
    return true;
  }

  private boolean hasRoom() {
    while (!awaitsRoom() && completions.hasRoom()) {
      if (!establishmentDue) {
        return true;
      }
      establishmentDue = false;
      completions.put(
          token, 0, 0, 0, 0, CompletionSlot.outcome(CompletionSlot.KIND_ESTABLISHED, 0, 0));
    }
    if (!awaitsRoom()) {
      fullSince = timers.now();
      onFull.run();
      completions.awaitRoom(this);
    }
    return false;
  }
}
