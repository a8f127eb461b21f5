package io.mpxyd.protocol.mcm;

/** An answer to WRs, as it crosses any fabric. Mutable, so that one object serves many. */
public final class Wc {
  /** In place of a timer: the pair lacks no receive, but is not in RTR. */
  public static final int NOT_READY = 255;

  /** The WR after the tail found no receive: it and all later ones were skipped. */
  public static final int HELD = 1;

  /** Send again from the WR after the tail. */
  public static final int REWIND = 2;

  /** With an error: part of the failed request had already landed. */
  public static final int PARTIAL = 4;

  /** The WR at the tail is a READ, and its data follows. */
  public static final int DATA = 8;

  /** The WR at the tail is an atomic, and this has the word's old value. */
  public static final int VALUE = 16;

  /** With an error from upstream, which places later WRs all the same. No frame can carry it. */
  public static final int GOES_ON = 256;

  /** The status of a request that a fabric cannot put to its peer. No frame can carry it. */
  public static final int UNSENDABLE = 256;

  public int slot;
  public int flags;

  /** Every WR up to this slot has succeeded. */
  public int wrTail;

  /** If not success: how the WR after the tail failed. Nothing later is placed. */
  public int status;

  /** Receives that are ready. Only a hint, which avoids rewinds. */
  public int credits;

  /** With HELD at a numbered pair: 1 more than its min_rnr_timer, or {@link #NOT_READY}. Else 0. */
  public int rnrTimer;

  /** The bytes of READ data. */
  public int length;

  public long value;

  /** Whether it is READ data, not empty, and says nothing else. */
  public boolean isPlainResult() {
    return flags == DATA && status == WcStatus.SUCCESS && length > 0;
  }

  public boolean has(int flag) {
    return (flags & flag) != 0;
  }
}
