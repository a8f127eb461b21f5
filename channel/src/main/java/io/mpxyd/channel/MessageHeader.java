package io.mpxyd.channel;

import java.nio.ByteBuffer;
import java.util.function.IntConsumer;

/** A struct msghdr with its iovecs, and room for every descriptor that one message can carry. */
public final class MessageHeader {
  public static final int MSG_DONTWAIT = 0x40;
  public static final int MSG_NOSIGNAL = 0x4000;

  private static final int IOV_AT = 16;
  private static final int IOV_COUNT_AT = 24;
  private static final int CONTROL_AT = 32;
  private static final int CONTROL_BYTES_AT = 40;
  private static final int CONTROL = 64;
  private static final int CMSG_HEADER_BYTES = 16;
  private static final int SOL_SOCKET = 1;
  private static final int SCM_RIGHTS = 1;

  /** With less room the kernel closes the surplus itself, and closing a socket can block. */
  private static final int CONTROL_BYTES = CMSG_HEADER_BYTES + 256 * Integer.BYTES;

  private static final int IOVECS = CONTROL + CONTROL_BYTES;
  private static final int IOVEC_BYTES = 16;

  private final NativeStruct struct;
  private final ByteBuffer bytes;

  public MessageHeader(int iovecs) {
    struct = new NativeStruct(IOVECS + iovecs * IOVEC_BYTES);
    bytes = struct.bytes;
    bytes.putLong(IOV_AT, struct.address + IOVECS).putLong(CONTROL_AT, struct.address + CONTROL);
  }

  public long address() {
    return struct.address;
  }

  /** Sets one iovec, and makes it the last. */
  public void iovec(int index, long address, long length) {
    int at = IOVECS + index * IOVEC_BYTES;
    bytes.putLong(at, address).putLong(at + 8, length).putLong(IOV_COUNT_AT, index + 1L);
  }

  /** Attaches one descriptor, or none if it is negative. */
  void attach(int descriptor) {
    bytes.putLong(CONTROL_BYTES_AT, descriptor < 0 ? 0 : CMSG_HEADER_BYTES + 8);
    bytes.putLong(CONTROL, CMSG_HEADER_BYTES + Integer.BYTES);
    bytes.putInt(CONTROL + 8, SOL_SOCKET).putInt(CONTROL + 12, SCM_RIGHTS);
    bytes.putInt(CONTROL + CMSG_HEADER_BYTES, descriptor);
  }

  void expectDescriptors() {
    bytes.putLong(CONTROL_BYTES_AT, CONTROL_BYTES);
  }

  /** Our sockets ask for no other control message, so there is at most one. */
  void takeDescriptors(IntConsumer descriptors) {
    if (bytes.getLong(CONTROL_BYTES_AT) < CMSG_HEADER_BYTES
        || bytes.getInt(CONTROL + 12) != SCM_RIGHTS) {
      return;
    }
    int end = CONTROL + (int) bytes.getLong(CONTROL);
    for (int at = CONTROL + CMSG_HEADER_BYTES; at < end; at += Integer.BYTES) {
      descriptors.accept(bytes.getInt(at));
    }
  }
}
