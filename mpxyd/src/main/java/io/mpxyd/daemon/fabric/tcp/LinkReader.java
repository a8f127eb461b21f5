package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Connection;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.ImmediateWord;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.Wr;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a link's frames, and never stops reading: what cannot be placed is discarded. A large
 * payload is read straight into its target, together with the next header.
 */
final class LinkReader {
  private static final int TURN_BYTES = 2 << 20;

  /** Enough for a frame's last byte and the next header. */
  private static final int LEAST_READ_BYTES = 128;

  private final Link link;
  private final Stream stream;
  private final Memory inbound;
  private final ByteBuffer buffer;
  private final LinkSizes sizes;
  private final Wr wr = new Wr();
  private final Wc wc = new Wc();
  private final Spans target = new Spans(Limits.MAX_SPANS);
  private final Spans reading = new Spans(Limits.MAX_SPANS + 1);
  private final byte[] partialHeader = new byte[LinkFrames.MAX_HEADER_BYTES];
  private int partialBytes;
  private int payloadLeft;

  /** Those of the latest run that have not begun. */
  private int wrsLeft;

  private int lastConnection;
  private @Nullable Landing landing;

  /** Small after a large payload, lest the next be copied; it grows while small frames fill it. */
  private int readAhead = LEAST_READ_BYTES;

  LinkReader(Link link, Stream stream, LinkBuffers buffers) {
    this.link = link;
    this.stream = stream;
    this.inbound = buffers.inbound;
    this.buffer = inbound.window(0);
    this.sizes = buffers.sizes;
  }

  /** Reads a bounded amount. Returns how much, or -1 at the end of the stream. */
  int read() throws IOException {
    int total = 0;
    while (total < TURN_BYTES && !link.isClosed()) {
      int direct = prepare();
      int wanted = reading.bytes();
      int got = stream.read(reading);
      if (got <= 0) {
        return total > 0 ? total : got;
      }
      total += got;
      int placed = Math.min(got, direct);
      target.consume(placed);
      payloadLeft -= placed;
      if (got == wanted && direct == 0) {
        readAhead = Math.min(8 * readAhead, sizes.bufferBytes() - partialHeader.length);
      }
      buffer.put(0, partialHeader, 0, partialBytes);
      parse(partialBytes + got - placed);
      if (got < wanted) {
        break;
      }
    }
    return total;
  }

  /** Discards the rest of any frame that is landing for that connection. */
  void forget(int connection) {
    if (connection == lastConnection) {
      landing = null;
    }
  }

  /** Lists where the next read goes, and returns how much of that is the target itself. */
  private int prepare() {
    if (landing != null && !landing.mayContinue()) {
      landing = null;
    }
    reading.clear();
    int direct = 0;
    if (landing != null && payloadLeft >= sizes.copyBelowBytes()) {
      // The last byte comes through the buffer, so that it can be stored after all the others.
      direct = payloadLeft - 1;
      reading.addFrom(target, direct);
      readAhead = LEAST_READ_BYTES;
    }
    reading.add(inbound, partialBytes, readAhead);
    return direct;
  }

  private void parse(int end) {
    int at = payloadLeft > 0 ? continuePayload(end) : 0;
    at = takeWrs(at, end);
    while (at < end) {
      int headerBytes = LinkFrames.headerBytes(buffer, at, end - at);
      if (headerBytes > end - at) {
        break;
      }
      int word = buffer.getInt(at);
      at =
          ImmediateWord.type(word) == LinkFrames.WR
              ? onWr(at, at + headerBytes, end)
              : onOtherFrame(word, at, at + headerBytes, end);
    }
    partialBytes = end - at;
    buffer.get(at, partialHeader, 0, partialBytes);
  }

  /** Like the next four, returns the offset after what it has taken. */
  private int onWr(int at, int payloadAt, int end) {
    LinkFrames.getWr(buffer, at, wr);
    lastConnection = LinkFrames.connection(buffer, at);
    wrsLeft = wr.repeats + 1;
    return takeWrs(payloadAt, end);
  }

  private int takeWrs(int start, int end) {
    int at = start;
    while (wrsLeft > 0 && payloadLeft == 0) {
      Connection connection = link.connection(lastConnection);
      int whole = wr.isPlainSend() ? Math.min(wrsLeft, (end - at) / wr.length) : 0;
      int taken = connection == null || whole == 0 ? 0 : connection.onRun(wr, whole, buffer, at);
      if (taken > 0) {
        at += taken * wr.length;
      } else {
        taken = 1;
        Landing placing = connection == null ? null : connection.onWr(wr, target);
        at = takePayload(placing, wr.payloadBytes(), at, end);
      }
      wrsLeft -= taken;
      wr.slot += taken;
    }
    return at;
  }

  private int onOtherFrame(int word, int at, int payloadAt, int end) {
    int type = ImmediateWord.type(word);
    if (type == LinkFrames.PAD) {
      link.onPadding(ImmediateWord.flags(word));
      return takePayload(null, ImmediateWord.slot(word), payloadAt, end);
    }
    if (type != LinkFrames.WC && type != LinkFrames.TAIL) {
      link.onControl(type, buffer, at);
      return link.isClosed() ? end : payloadAt;
    }
    Connection connection = connectionAt(at);
    if (type == LinkFrames.WC) {
      LinkFrames.getWc(buffer, at, wc);
      Landing placing = connection == null ? null : connection.onWc(wc, target);
      return takePayload(placing, wc.length, payloadAt, end);
    }
    if (connection != null) {
      connection.onTail(ImmediateWord.slot(word));
    }
    return payloadAt;
  }

  private int continuePayload(int end) {
    Landing placing = landing;
    int bytes = payloadLeft;
    landing = null;
    payloadLeft = 0;
    return takePayload(placing, bytes, 0, end);
  }

  private int takePayload(@Nullable Landing placing, int bytes, int at, int end) {
    int count = Math.min(bytes, end - at);
    if (placing != null) {
      target.fill(inbound, at, count);
    }
    if (count < bytes) {
      landing = placing;
      payloadLeft = bytes - count;
    } else if (placing != null) {
      placing.landed();
    }
    return at + count;
  }

  private @Nullable Connection connectionAt(int at) {
    lastConnection = LinkFrames.connection(buffer, at);
    return link.connection(lastConnection);
  }
}
