package io.mpxyd.tools.transfer;

import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import io.mpxyd.provider.Request;
import io.mpxyd.tools.console.Complaint;
import io.mpxyd.tools.console.Failure;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Supplier;

/**
 * What a sender and a receiver say to each other. Each has a region with the same layout: a ring of
 * chunks, then the receives for notes. The sender writes a chunk from its ring into the same slot
 * of the receiver's, and uses the slot again once the receiver has freed it.
 */
final class Conversation {
  /** Opens the private data of both sides: "mpxyfil" and a version. */
  static final long GREETING = 0x6d70787966696c01L;

  static final int SLOTS = 8;
  static final int CHUNK_BYTES = 1 << 20;
  static final int RING_BYTES = SLOTS * CHUNK_BYTES;

  /** A slow or paused peer is waited for; a dead one ends any wait at once. */
  static final Duration PATIENCE = Duration.ofDays(24);

  private static final int NOTE_BYTES = 256;
  private static final int RECEIVES = SLOTS + 2;
  static final int REGION_BYTES = RING_BYTES + RECEIVES * NOTE_BYTES;

  /** The immediate of each message. */
  enum Kind {
    /** To the receiver: a write into the next slot. */
    CHUNK(1),
    /** To the sender: the oldest slot is free. */
    FREED(2),
    /** To the receiver: that was all, and this is its SHA-256 in hexadecimal. */
    END(3),
    /** To the sender: the sums agree and the file is in place. */
    STORED(4),
    /** Either way, with the reason. */
    FAILED(5);

    private final int code;

    Kind(int code) {
      this.code = code;
    }
  }

  /** The length is a chunk's or a note's. */
  record Message(int code, int length, String text) {
    boolean is(Kind kind) {
      return code == kind.code;
    }
  }

  private final Endpoint endpoint;
  private final Region region;
  private final String peer;
  private final Request request = new Request();
  private final Queue<Message> inbox = new ArrayDeque<>();

  Conversation(Endpoint endpoint, Region region, String peer) {
    this.endpoint = endpoint;
    this.region = region;
    this.peer = peer;
    for (int note = 0; note < RECEIVES; note++) {
      postReceive(note);
    }
  }

  /** Runs this side's part, and tells the peer if it fails. */
  Receipt hold(Supplier<Receipt> part) {
    try {
      return part.get();
    } catch (Failure failure) {
      try {
        tell(Kind.FAILED, Complaint.encode(failure, NOTE_BYTES));
      } catch (ProxyException peerHasGone) {
        failure.addSuppressed(peerHasGone);
      }
      throw failure;
    } catch (ProxyException lost) {
      throw new Failure("the transfer broke off: " + lost.getMessage());
    }
  }

  ByteBuffer slot(long chunk, int length) {
    return region.buffer(slotAt(chunk), length);
  }

  void writeChunk(long chunk, int length, RemoteRegion ring) {
    request.write(chunk, ring, slotAt(chunk)).buffer(region, slotAt(chunk), length);
    endpoint.post(request.immediate(Kind.CHUNK.code).unsignalled());
  }

  void tell(Kind kind, byte[] body) {
    endpoint.post(request.send(0).inline(body, 0, body.length).immediate(kind.code).unsignalled());
  }

  Message next() {
    while (inbox.isEmpty()) {
      endpoint.completions().await(this::collect, PATIENCE);
    }
    Message message = inbox.remove();
    if (message.is(Kind.FAILED)) {
      throw Complaint.from(peer, message.text());
    }
    return message;
  }

  void require(Message message, Kind kind) {
    if (!message.is(kind) || message.length() > CHUNK_BYTES) {
      throw new Failure(peer + " broke the protocol: run the same version of mpxy on both sides");
    }
  }

  // A failed request ends the connection, and the next wait then throws the cause.
  private void collect(Completion completion) {
    if (completion.succeeded()) {
      boolean isNote = completion.operation() == Completion.Operation.RECEIVE;
      ByteBuffer note = region.buffer(noteAt(completion.id()), isNote ? completion.length() : 0);
      String text = StandardCharsets.UTF_8.decode(note).toString();
      inbox.add(new Message(completion.immediate(), completion.length(), text));
      postReceive(completion.id());
    }
  }

  private void postReceive(long note) {
    endpoint.postReceive(note, region, noteAt(note), NOTE_BYTES);
  }

  private static long slotAt(long chunk) {
    return chunk % SLOTS * CHUNK_BYTES;
  }

  private static long noteAt(long note) {
    return RING_BYTES + note * NOTE_BYTES;
  }
}
