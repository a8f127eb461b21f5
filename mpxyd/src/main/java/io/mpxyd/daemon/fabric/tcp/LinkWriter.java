package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Connection;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.Wr;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Gathers all that a link has to say into batches, and writes each with one system call. */
final class LinkWriter {
  private final Stream stream;
  private final LinkBuffers buffers;
  private final ArrayDeque<CmMessage> messages = new ArrayDeque<>();
  private final ArrayDeque<TcpLane> awake = new ArrayDeque<>();
  private final Wr wr = new Wr();
  private final Wc wc = new Wc();
  private final Spans payload = new Spans(Limits.MAX_SPANS);
  private final Echo ping = new Echo(LinkFrames.PING);
  private final Echo pong = new Echo(LinkFrames.PONG);
  private @Nullable Batch unsent;
  private long batches;

  LinkWriter(Stream stream, LinkBuffers buffers) {
    this.stream = stream;
    this.buffers = buffers;
  }

  void add(CmMessage message) {
    messages.add(message);
  }

  int queuedMessages() {
    return messages.size();
  }

  void add(TcpLane lane) {
    if (!lane.queued) {
      lane.queued = true;
      awake.add(lane);
    }
  }

  void ping(long token) {
    ping.set(token);
  }

  void pong(long token) {
    pong.set(token);
  }

  boolean hasWork() {
    return unsent != null || !awake.isEmpty() || !messages.isEmpty() || ping.due || pong.due;
  }

  /** Writes one batch, or the rest of one. False if the stream is full. */
  boolean write() throws IOException {
    if (unsent == null) {
      unsent = buffers.takeBatch();
      batches++;
      fill(unsent);
    }
    Spans spans = unsent.unsent();
    if (spans.bytes() > 0) {
      spans.consume(stream.write(spans));
      if (spans.bytes() > 0) {
        return false;
      }
    }
    release();
    return true;
  }

  void detach(Memory memory) {
    if (unsent != null && unsent.unsent().refersTo(memory)) {
      unsent.copyAside();
    }
  }

  void detach(TcpLane lane) {
    if (unsent != null && lane.borrowedBy == batches) {
      unsent.copyAside();
    }
  }

  void release() {
    if (unsent != null) {
      buffers.give(unsent);
      unsent = null;
    }
  }

  /** Control goes first, so that an RTU precedes its connection's data. */
  private void fill(Batch batch) {
    ping.put(batch);
    pong.put(batch);
    while (!messages.isEmpty() && batch.hasRoom()) {
      batch.headerEndsAt(LinkFrames.putCm(batch.buffer(), batch.end(), messages.remove()));
    }
    while (!awake.isEmpty() && batch.hasRoom()) {
      TcpLane lane = awake.remove();
      lane.queued = false;
      int batchBytes = buffers.sizes.batchBytes();
      if (!lane.closed && fill(batch, lane, awake.isEmpty() ? batchBytes : batchBytes / 4)) {
        add(lane);
      }
    }
  }

  /** Gives a lane its share. Returns whether it may have more. */
  private boolean fill(Batch batch, TcpLane lane, int shareBytes) {
    Connection connection = lane.connection;
    ByteBuffer buffer = batch.buffer();
    int limit = batch.bytes() + shareBytes;
    // Answers and requests alternate, so that READ data cannot starve the other direction.
    for (boolean answers = true, requests = true; answers || requests; ) {
      if (!batch.hasRoom() || batch.bytes() >= limit) {
        return true;
      }
      boolean answerNext = answers && !(requests && lane.answeredLast);
      lane.answeredLast = answerNext;
      if (answerNext) {
        answers = connection.nextWc(wc, payload);
        if (answers) {
          addFrame(batch, lane, LinkFrames.putWc(buffer, batch.end(), lane.theirNumber, wc));
        }
      } else {
        requests = connection.nextWr(wr, payload, shareBytes);
        if (requests) {
          addFrame(batch, lane, LinkFrames.putWr(buffer, batch.end(), lane.theirNumber, wr));
        }
      }
    }
    int tail = connection.nextTail();
    if (tail >= 0) {
      batch.headerEndsAt(LinkFrames.putTail(buffer, batch.end(), lane.theirNumber, tail));
    }
    return false;
  }

  private void addFrame(Batch batch, TcpLane lane, int headerEnd) {
    batch.headerEndsAt(headerEnd);
    if (batch.addPayload(payload)) {
      lane.borrowedBy = batches;
    }
  }

  /** Only the latest PING or PONG is kept, so a peer that floods us fills nothing. */
  private static final class Echo {
    private final int type;
    private boolean due;
    private long token;

    Echo(int type) {
      this.type = type;
    }

    void set(long latest) {
      due = true;
      token = latest;
    }

    void put(Batch batch) {
      if (due) {
        due = false;
        batch.headerEndsAt(LinkFrames.putEcho(batch.buffer(), batch.end(), type, token));
      }
    }
  }
}
