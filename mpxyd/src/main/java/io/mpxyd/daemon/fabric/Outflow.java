package io.mpxyd.daemon.fabric;

import io.mpxyd.daemon.memory.Spans;
import java.nio.ByteBuffer;

/** One connection's turn at the batch that a link is about to write. */
public interface Outflow {
  ByteBuffer buffer();

  /** Where in the buffer the next frame goes. */
  int position();

  /** The other daemon's number for the connection, which each header has. */
  int connection();

  /** Whether any one more frame fits. */
  boolean hasRoom();

  /** What is left of this turn. A frame may overdraw it. */
  int budgetBytes();

  /** The longest payload for one frame. */
  int pieceBytes();

  /** Up to this length, a payload is best copied into the buffer. */
  int longestCopy();

  /** Whether an earlier payload of the connection is still to be read, as the socket takes it. */
  boolean hasBorrowed();

  /** How much can be copied there after one more header. */
  int copyRoom();

  /** A header, and any payload that was copied after it, ends at that offset. */
  void advanceTo(int end);

  /**
   * Adds that header's payload, which may be read only as late as the socket takes it.
   *
   * @param inOrder whether it must not be read before the connection's earlier ones
   */
  void addPayload(Spans payload, boolean inOrder);

  /** The frame is one that the peer must answer, and no mere acknowledgement. */
  void countWork();
}
