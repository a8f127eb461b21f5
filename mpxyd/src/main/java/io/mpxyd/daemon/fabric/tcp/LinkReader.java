package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.fabric.Frames;
import io.mpxyd.daemon.fabric.Inflow;
import io.mpxyd.daemon.fabric.Landing;
import io.mpxyd.daemon.memory.Spans;
import io.mpxyd.daemon.movers.Movers;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.ImmediateWord;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a link's frames, and never stops reading: what cannot be placed is discarded. A large
 * payload is read straight into its target, together with the next header.
 */
final class LinkReader implements Inflow {
  private static final int TURN_BYTES = 2 << 20;

  /** Enough for a frame's last byte and the next header. */
  private static final int LEAST_READ_BYTES = 128;

  private static final byte[] NONE = {};

  private final Link link;
  private final Stream stream;
  private final Memory inbound;
  private final ByteBuffer buffer;
  private final LinkSizes sizes;
  private final Transfer.Read transfer;

  private final Spans target = new Spans(Limits.MAX_SPANS);
  private final Spans reading = new Spans(Limits.MAX_SPANS + 1);
  private final Pool<byte[]> arrays;

  /** While a header has come only in part. A run's whole frame counts as its header. */
  private byte[] partialHeader = NONE;

  private int partialBytes;

  // What has been read into the buffer, and not yet taken.
  private int position;
  private int end;

  /** The latest frame's connection, and the payload that it has not taken. */
  private int lastConnection;

  private int frameLeft;

  /** Of the part that is landing. */
  private int payloadLeft;

  private @Nullable Landing landing;

  /** From a transfer's start until what it has read is counted. */
  private boolean transferring;

  /** Small after a large payload, lest the next be copied; it grows while small frames fill it. */
  private int readAhead = LEAST_READ_BYTES;

  LinkReader(Link link, Stream stream, LinkBuffers buffers, Movers movers) {
    transfer = new Transfer.Read(stream, movers, link::onTransferred);
    this.link = link;
    this.stream = stream;
    this.inbound = buffers.inbound;
    this.buffer = inbound.window(0);
    this.sizes = buffers.sizes;
    this.arrays = buffers.texts;
  }

  /**
   * Reads a bounded amount. Returns how much, or -1 at the end of the stream.
   *
   * @param atOnce whether it must itself read what has come, and leave nothing to a mover
   */
  int read(boolean atOnce) throws IOException {
    if (transfer.isOut() && !atOnce) {
      return 0;
    }
    int total = 0;
    boolean more = true;
    if (transferring) {
      transferring = false;
      total = transfer.finish();
      transfer.check();
      target.consume(total);
      payloadLeft -= total;
      more = atOnce || !transfer.ranDry();
      if (total == 0 && transfer.metEnd) {
        return -1;
      }
    }
    while (!link.isClosed() && (more || stream.hasBuffered())) {
      int direct = prepare();
      if (!atOnce && transfer.isWorthOffering(direct) && link.onBulk(lastConnection)) {
        transferring = true;
        transfer.start(target, direct);
        break;
      }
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
        readAhead = Math.min(8 * readAhead, sizes.bufferBytes());
      }
      buffer.put(0, partialHeader, 0, partialBytes);
      parse(partialBytes + got - placed);
      more = got == wanted && total < TURN_BYTES;
    }
    return total;
  }

  /** Discards the rest of any frame that is landing for that connection. */
  void forget(int connection) {
    awaitMover(connection);
    if (connection == lastConnection) {
      landing = null;
    }
  }

  void awaitMover(int connection) {
    if (connection == lastConnection) {
      awaitMover();
    }
  }

  void awaitMover() {
    transfer.await();
  }

  void detach(Memory memory) {
    if (transferring && target.refersTo(memory)) {
      awaitMover();
    }
  }

  boolean isWithMover() {
    return transfer.isOut();
  }

  @Override
  public ByteBuffer buffer() {
    return buffer;
  }

  @Override
  public Memory memory() {
    return inbound;
  }

  @Override
  public int position() {
    return position;
  }

  @Override
  public int available() {
    return end - position;
  }

  @Override
  public void skip(int bytes) {
    position += bytes;
    frameLeft -= bytes;
  }

  @Override
  public void skipFrames(int bytes) {
    position += bytes;
  }

  @Override
  public Spans target() {
    return target;
  }

  @Override
  public void land(@Nullable Landing placing, int bytes) {
    frameLeft -= bytes;
    takePayload(placing, bytes);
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

  private void parse(int bytes) {
    position = 0;
    end = bytes;
    if (payloadLeft > 0) {
      Landing placing = landing;
      int left = payloadLeft;
      landing = null;
      payloadLeft = 0;
      takePayload(placing, left);
    }
    while (payloadLeft == 0 && !link.isClosed()) {
      if (frameLeft > 0) {
        land(null, frameLeft);
      } else if (!takeHeader()) {
        break;
      }
    }
    keepPartialHeader(link.isClosed() ? 0 : available());
  }

  private void keepPartialHeader(int bytes) {
    if (bytes > 0 && partialBytes == 0) {
      partialHeader = arrays.take();
    } else if (bytes == 0 && partialBytes > 0) {
      arrays.give(partialHeader);
      partialHeader = NONE;
    }
    partialBytes = bytes;
    buffer.get(position, partialHeader, 0, bytes);
  }

  /** False if it has not all come. */
  private boolean takeHeader() {
    int at = position;
    int headerBytes = LinkFrames.headerBytes(buffer, at, available());
    if (headerBytes > available()) {
      return false;
    }
    position += headerBytes;
    frameLeft = LinkFrames.payloadBytes(buffer, at);
    int type = ImmediateWord.type(buffer.getInt(at));
    if (!LinkFrames.isTraffic(type)) {
      link.onControl(type, buffer, at);
      return true;
    }
    lastConnection = LinkFrames.connection(buffer, at);
    Frames frames = link.frames(lastConnection);
    if (frames != null) {
      frames.onHeader(this, at);
    }
    return true;
  }

  private void takePayload(@Nullable Landing placing, int bytes) {
    int count = Math.min(bytes, available());
    if (placing != null) {
      target.fill(inbound, position, count);
    }
    position += count;
    if (count < bytes) {
      landing = placing;
      payloadLeft = bytes - count;
    } else if (placing != null) {
      placing.landed();
    }
  }
}
