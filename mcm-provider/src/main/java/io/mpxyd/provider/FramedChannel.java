package io.mpxyd.provider;

import io.mpxyd.channel.ByteRing;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Messages on a stream. Each follows its length, a little-endian u32, and is padded to a multiple
 * of four bytes, so that no length is cut where the ring wraps.
 */
final class FramedChannel implements MessageChannel {
  private static final int LENGTH_BYTES = Integer.BYTES;
  private static final int NONE = -1;

  private final RingStream stream;
  private final StreamWriter out;
  private final StreamReader in;
  private final int limitBytes;

  // The sending thread's.
  private boolean cutShort;

  // The receiving thread's. A message that cannot be read in one piece is gathered.
  private int length = NONE;
  private boolean gathering;
  private ByteBuffer gathered = ByteBuffer.allocate(0);
  private ByteBuffer gatheredView = gathered.asReadOnlyBuffer();
  private @Nullable ByteRing viewed;
  private ByteBuffer view = gatheredView;

  FramedChannel(RingStream stream, int limitBytes) {
    this.stream = stream;
    this.limitBytes = limitBytes;
    stream.lingerNanos = TimeUnit.MILLISECONDS.toNanos(Integer.MAX_VALUE);
    out = stream.out;
    in = stream.in;
  }

  @Override
  public void send(byte[] message) {
    send(ByteBuffer.wrap(message), Deadlines.NEVER_NANOS);
  }

  @Override
  public void send(ByteBuffer message) {
    send(message, Deadlines.NEVER_NANOS);
  }

  @Override
  public boolean send(ByteBuffer message, Duration timeout) {
    return send(message, Deadlines.nanos(timeout));
  }

  @Override
  public byte[] receive(Duration timeout) {
    if (!enter(in, Deadlines.nanos(timeout))) {
      throw late(timeout);
    }
    try {
      if (!awaitMessage()) {
        throw late(timeout);
      }
      byte[] message = new byte[length];
      take(ByteBuffer.wrap(message));
      if (gathered.capacity() > ByteRing.FIRST_BYTES) {
        gather(0); // Garbage is no concern here, and an idle channel should be small.
      }
      return message;
    } finally {
      in.leave();
    }
  }

  @Override
  public int receive(ByteBuffer target, Duration timeout) {
    if (!enter(in, Deadlines.nanos(timeout))) {
      throw late(timeout);
    }
    try {
      if (!awaitMessage()) {
        throw late(timeout);
      }
      int bytes = length;
      if (bytes > target.remaining()) {
        throw new ProxyException(
            ErrorCode.RECEIVE_TOO_SMALL,
            "the next message has %d bytes, and the buffer room for %d: receive it with a larger one"
                .formatted(bytes, target.remaining()));
      }
      take(target);
      return bytes;
    } finally {
      in.leave();
    }
  }

  @Override
  public int receive(Handler handler, Duration timeout) {
    if (!enter(in, Deadlines.nanos(timeout))) {
      return 0;
    }
    try {
      int count = 0;
      in.inHandler = Thread.currentThread();
      for (boolean more = awaitMessage(); more; more = stream.refusal == null && hasNext()) {
        count++;
        try {
          handler.onMessage(gathering ? gatheredView.limit(length).position(0) : inPlace());
        } finally {
          finish();
        }
      }
      return count;
    } finally {
      in.inHandler = null;
      in.leave();
    }
  }

  @Override
  public long id() {
    return stream.id();
  }

  @Override
  public Address peer() {
    return stream.peer();
  }

  @Override
  public long peerUid() {
    return stream.peerUid();
  }

  @Override
  public void close() {
    stream.close();
  }

  @Override
  public String toString() {
    return stream.toString();
  }

  private static boolean enter(Direction direction, long nanos) {
    if (Thread.currentThread().isInterrupted()) {
      throw Checks.interrupted();
    }
    return direction.enter(nanos);
  }

  private static int padded(int bytes) {
    return (bytes + LENGTH_BYTES - 1) & -LENGTH_BYTES;
  }

  private boolean send(ByteBuffer message, long nanos) {
    int bytes = message.remaining();
    if (bytes > limitBytes) {
      throw Checks.invalid(
          "a message of %d bytes is over this channel's limit of %d bytes: split it, or give both connect and accept a higher limit"
              .formatted(bytes, limitBytes));
    }
    if (!enter(out, nanos)) {
      return false;
    }
    try {
      out.requireWritable();
      if (cutShort) {
        throw new ProxyException(
            ErrorCode.ABORTED, "an earlier send was stopped in mid-message: close this channel");
      }
      int frame = LENGTH_BYTES + padded(bytes);
      if (!out.await(frame, frame)) {
        return false;
      }
      out.ring.bytes.putInt(out.ring.index(out.position), bytes);
      if (bytes <= StreamWriter.PIECE_BYTES && frame <= out.room()) {
        out.ring.put(out.position + LENGTH_BYTES, message, message.position(), bytes);
        message.position(message.limit());
        out.position += frame;
        out.publish();
      } else {
        sendInPieces(message, padded(bytes) - bytes);
      }
      return true;
    } finally {
      out.leave();
    }
  }

  private void sendInPieces(ByteBuffer message, int padding) {
    cutShort = true;
    out.position += LENGTH_BYTES;
    while (message.hasRemaining()) {
      awaitRoom(1, message.remaining());
      out.putSome(message);
      out.publish();
    }
    awaitRoom(padding, padding);
    out.position += padding;
    out.publish();
    cutShort = false;
  }

  private void awaitRoom(int least, int bytes) {
    if (!out.await(least, bytes)) {
      throw new ProxyException(
          ErrorCode.TIMED_OUT,
          "the peer took only a part of a large message in time: close this channel");
    }
  }

  /** Afterwards the message lies whole in the ring, or has been gathered. False on time-out. */
  private boolean awaitMessage() {
    if (length == NONE) {
      if (!awaitBytes(LENGTH_BYTES)) {
        return false;
      }
      length = readLength();
    }
    int frame = LENGTH_BYTES + padded(length);
    if (!gathering && (frame <= in.available() || frame <= in.ring.size / 2)) {
      return awaitBytes(frame);
    }
    if (!gathering) {
      gathering = true;
      in.consume(LENGTH_BYTES);
      reserve();
    }
    while (gathered.hasRemaining()) {
      if (!awaitBytes(1)) {
        return false;
      }
      int count = Math.min(in.available(), gathered.remaining());
      in.copy(0, gathered, gathered.position(), count);
      gathered.position(gathered.position() + count);
      in.consume(count);
    }
    return true;
  }

  /** Whether the last look found another whole message. */
  private boolean hasNext() {
    if (in.available() < LENGTH_BYTES) {
      return false;
    }
    length = readLength();
    return LENGTH_BYTES + padded(length) <= in.available();
  }

  private int readLength() {
    int bytes = in.ring.bytes.getInt(in.ring.index(in.position));
    if (bytes < 0 || bytes > limitBytes) {
      throw stream.onViolation("sent a message that is over the channel's limit");
    }
    return bytes;
  }

  private boolean awaitBytes(int count) {
    if (!in.await(count)) {
      return false;
    }
    if (in.available() < count) {
      in.requireOrderlyEnd();
      throw new Failure(ErrorCode.DISCONNECTED, "the peer closed it").about(stream).exception();
    }
    return true;
  }

  private void take(ByteBuffer target) {
    if (gathering) {
      target.put(target.position(), gathered, 0, length);
    } else {
      in.copy(LENGTH_BYTES, target, target.position(), length);
    }
    target.position(target.position() + length);
    finish();
  }

  private void finish() {
    if (!gathering) {
      in.consume(LENGTH_BYTES + padded(length));
    }
    gathering = false;
    length = NONE;
  }

  private ByteBuffer inPlace() {
    ByteRing ring = in.ring;
    long start = in.position + LENGTH_BYTES;
    if (ring.inARow(start, length) < length) {
      reserve();
      in.copy(LENGTH_BYTES, gathered, 0, length);
      return gatheredView.limit(length).position(0);
    }
    if (viewed != ring) {
      viewed = ring;
      view = ring.bytes.asReadOnlyBuffer();
    }
    return view.limit(ring.index(start) + length).position(ring.index(start));
  }

  private void reserve() {
    if (gathered.capacity() < padded(length)) {
      gather(padded(length));
    }
    gathered.limit(padded(length)).position(0);
  }

  private void gather(int capacity) {
    gathered = ByteBuffer.allocate(capacity);
    gatheredView = gathered.asReadOnlyBuffer();
  }

  private static ProxyException late(Duration timeout) {
    return new ProxyException(
        ErrorCode.TIMED_OUT,
        "no whole message came within %d ms; nothing is lost, so receive may be called again"
            .formatted(TimeUnit.NANOSECONDS.toMillis(Deadlines.nanos(timeout))));
  }
}
