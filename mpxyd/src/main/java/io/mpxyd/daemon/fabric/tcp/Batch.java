package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.link.LinkFrames;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Frames on their way into a stream: headers and small payloads copied, large ones in place. */
final class Batch {
  private static final int ECHO_BYTES = 64;

  private final LinkSizes sizes;
  private final Memory staging;
  private final Spans spans = new Spans(LinkSizes.MAX_SPANS);

  /** Where the bytes of staging that are not yet in the spans begin, and end. */
  private int listed;

  private int end;
  private @Nullable Memory aside;

  Batch(LinkSizes sizes) {
    this.sizes = sizes;
    staging = Memory.allocate(sizes.bufferBytes());
  }

  void clear() {
    spans.clear();
    listed = 0;
    end = 0;
  }

  ByteBuffer buffer() {
    return staging.window(0);
  }

  /** Where the next header goes. */
  int end() {
    return end;
  }

  void headerEndsAt(int offset) {
    end = offset;
  }

  int bytes() {
    return spans.bytes() + end - listed;
  }

  /** Whether any one more frame fits, and the echoes besides. */
  boolean hasRoom() {
    return copyRoom() >= sizes.copyBelowBytes()
        && bytes() < sizes.batchBytes()
        && spans.room() >= Limits.MAX_SPANS + 2;
  }

  /** For the payload of the next frame. */
  int copyRoom() {
    return sizes.bufferBytes() - LinkFrames.MAX_HEADER_BYTES - ECHO_BYTES - end;
  }

  /** Returns whether the batch now refers to the payload's memory. */
  boolean addPayload(Spans payload, boolean neverCopy) {
    if (payload.bytes() < sizes.copyBelowBytes() && !neverCopy) {
      payload.copyTo(staging, end);
      end += payload.bytes();
      return false;
    }
    unsent().addFrom(payload, payload.bytes());
    return true;
  }

  Spans unsent() {
    spans.add(staging, listed, end - listed);
    listed = end;
    return spans;
  }

  /** Lets go of clients' memory. A begun frame must be finished, or the stream would be lost. */
  void copyAside() {
    int bytes = unsent().bytes();
    if (aside != null && spans.refersTo(aside)) {
      return;
    }
    if (aside == null || aside.size() < bytes) {
      aside = Memory.allocate(Math.max(bytes, 2 * sizes.batchBytes()));
    }
    spans.copyTo(aside, 0);
    spans.clear();
    spans.add(aside, 0, bytes);
  }
}
