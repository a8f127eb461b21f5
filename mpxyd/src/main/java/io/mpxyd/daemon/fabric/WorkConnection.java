package io.mpxyd.daemon.fabric;

import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.Wr;
import org.jspecify.annotations.Nullable;

/**
 * A connection whose traffic is WRs and WCs, and the only kind that an RDMA device can carry. They
 * are pulled from its halves and pushed into them, in stream order.
 */
public interface WorkConnection extends Connection {
  Sender sender();

  Receiver receiver();

  /** The half that gives WRs and takes their WCs. */
  interface Sender {
    /** Describes the next WR and its payload, of at most maxBytes. False if none can go now. */
    boolean nextWr(Wr wr, Spans source, int maxBytes);

    /**
     * Describes a run, if one is next. Each has at most maxLength, which is below 64 KiB, and all
     * but the first must fit in maxBytes with their headers. If it says no, ask {@link #nextWr}.
     */
    boolean nextRun(Run run, int maxLength, int maxBytes);

    /** The WC tail if it must travel alone, because no WR has carried it; otherwise -1. */
    int nextTail();

    /**
     * Places a run's results from that one on. Returns how many. If none, that one must go through
     * {@link #onWc}.
     */
    int onResults(Run run, int from);

    /** Says where the WC's READ data goes. Null means discard any. */
    @Nullable Landing onWc(Wc wc, Spans readTarget);
  }

  /** The half that takes WRs and gives their WCs. */
  interface Receiver {
    /**
     * Places up to so many of a run, from that one on, which are of one kind. Returns how many. If
     * none, that one must go through {@link #onWr}.
     */
    int onRun(Run run, int from, int most);

    /**
     * Describes the next WC and any READ data. False if none is due, or it has data and may not.
     */
    boolean nextWc(Wc wc, Spans readData, boolean mayCarryData);

    /**
     * Describes a run of READs' results, if one is next, within bounds as {@link Sender#nextRun}
     * has them. If it says no, ask {@link #nextWc}.
     */
    boolean nextResults(Run run, int maxLength, int maxBytes);

    /** Whether the next WC has data or a value, and could go now. */
    boolean owesResults();

    /** Says where the WR's payload goes. Null means discard it. */
    @Nullable Landing onWr(Wr wr, Spans target);

    void onTail(int wcSlot);

    /** A write with immediate that begins now is the last of requests that had this many bytes. */
    void countEarlierBytes(int bytes);
  }
}
