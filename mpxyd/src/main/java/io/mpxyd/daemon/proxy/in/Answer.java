package io.mpxyd.daemon.proxy.in;

import io.mpxyd.daemon.memory.Grant;
import io.mpxyd.daemon.proxy.queue.Chain;
import io.mpxyd.daemon.proxy.staging.Piece;
import org.jspecify.annotations.Nullable;

/** The result of one READ segment or atomic, which is kept until the peer confirms it. */
public final class Answer extends Chain.Link<Answer> {
  boolean isRead;

  /** The ring counts of the WR that asked for it, and of its WC once that is sent. */
  long wr;

  long wc;

  /** The staging that holds its data or its value, if any does. */
  @Nullable Piece piece;

  /** An atomic's. */
  long value;

  // A READ's. It has no grant if it is empty.
  @Nullable Grant grant;
  long offset;
  int length;
  int earlierBytes;
}
