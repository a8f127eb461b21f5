package io.mpxyd.protocol.mix;

import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.ProtocolViolation;
import java.nio.ByteBuffer;
import java.util.Optional;

/** What all MIX messages share. On the socket, each follows its length as a big-endian u32. */
public final class Mix {
  public static final int VERSION = 5;
  public static final int LENGTH_BYTES = 4;
  public static final int MAX_MESSAGE_BYTES = 4096;

  /** The flag of requests and events. */
  public static final int REQUEST = 1;

  public static final int RESPONSE = 2;

  /** Capability: shared rings, in place of work on the socket. */
  public static final int CAN_USE_RINGS = 1;

  /** Capability: LISTEN on port 0 picks a free port. */
  public static final int CAN_PICK_PORT = 2;

  /** Capability: regions that the daemon cannot map, and the copy ring that reaches them. */
  public static final int CAN_REGISTER = 4;

  /** Capability: a copy that fails ends its request's connection, and not the session. */
  public static final int CAN_FAIL_COPIES = 8;

  /** With that capability, REGION_REGISTER's argument for a region whose copies can fail. */
  public static final int REGION_FALLIBLE = 1;

  /** Capability: CONNECT_ANY, for a host with several addresses. */
  public static final int CAN_CONNECT_ANY = 16;

  /** Capability: notifiers, which become readable when a ring moves. */
  public static final int CAN_NOTIFY = 32;

  /** Capability: queue pairs with the numbers and states of verbs, and memory with its keys. */
  public static final int CAN_NUMBER = 64;

  /** Capability: streams of bytes. */
  public static final int CAN_STREAM = 128;

  /** With that capability, LISTEN's argument for a port that only this daemon's clients reach. */
  public static final int LISTEN_LOCALLY = 1 << 17;

  /** Capability: the daemon notices moves of the session's rings without the doorbell. */
  public static final int CAN_WATCH = 256;

  public static final int RIGHT_READ = 1;
  public static final int RIGHT_WRITE = 2;
  public static final int RIGHT_ATOMIC = 4;

  private Mix() {}

  /** A request or an event, zero but for its header. */
  public static ByteBuffer message(MixOp op) {
    return header(op.layout, op, REQUEST);
  }

  /** A request or an event whose argument is in the header. */
  public static ByteBuffer message(MixOp op, int argument) {
    ByteBuffer message = message(op);
    MixHdr.REQ_ID.put(message, argument);
    return message;
  }

  public static ByteBuffer response(MixOp op, Layout layout) {
    return header(layout, op, RESPONSE);
  }

  /** The message as it goes on the socket. */
  public static ByteBuffer framed(ByteBuffer message) {
    return ByteBuffer.allocate(LENGTH_BYTES + message.capacity())
        .putInt(0, message.capacity())
        .put(LENGTH_BYTES, message, 0, message.capacity());
  }

  /**
   * Takes a copy of the message at the buffer's position, if all of it has arrived.
   *
   * @throws ProtocolViolation if its length is impossible
   */
  public static Optional<ByteBuffer> unframe(ByteBuffer arrived) {
    if (arrived.remaining() < LENGTH_BYTES) {
      return Optional.empty();
    }
    int length = arrived.getInt(arrived.position());
    if (length < MixHdr.LAYOUT.size() || length > MAX_MESSAGE_BYTES) {
      throw new ProtocolViolation("a MIX message cannot have " + length + " bytes");
    }
    if (arrived.remaining() < LENGTH_BYTES + length) {
      return Optional.empty();
    }
    byte[] message = new byte[length];
    arrived.position(arrived.position() + LENGTH_BYTES).get(message);
    return Optional.of(ByteBuffer.wrap(message));
  }

  private static ByteBuffer header(Layout layout, MixOp op, int flags) {
    ByteBuffer message = layout.allocate();
    MixHdr.VER.put(message, VERSION);
    MixHdr.OP.put(message, op.code);
    MixHdr.FLAGS.put(message, flags);
    return message;
  }
}
