package io.mpxyd.channel;

import static io.mpxyd.channel.Libc.C;
import static io.mpxyd.channel.MessageHeader.MSG_DONTWAIT;
import static io.mpxyd.channel.MessageHeader.MSG_NOSIGNAL;

import java.nio.ByteBuffer;
import java.util.function.IntConsumer;

/** Moves bytes and descriptors over Unix sockets without blocking. For one thread at a time. */
public final class UnixTransfer {
  public static final int NO_DESCRIPTOR = -1;

  private static final int MSG_CMSG_CLOEXEC = 0x40000000;
  private static final int BOUNCE_BYTES = 16 << 10;

  private final MessageHeader header = new MessageHeader(1);
  private final NativeStruct bounce = new NativeStruct(BOUNCE_BYTES);

  /**
   * Sends what fits of the remaining bytes, and moves the position.
   *
   * @return the bytes sent, with which the descriptor has gone; 0 if the socket is full; -1 if it
   *     is broken, or refused them: {@link Errno#last} says which
   */
  public int send(int socket, ByteBuffer source, int descriptor) {
    int length = Math.min(source.remaining(), BOUNCE_BYTES);
    bounce.bytes.put(0, source, source.position(), length);
    header.iovec(0, bounce.address, length);
    header.attach(descriptor);
    int sent = (int) C.sendmsg(socket, header.address(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0) {
      return Errno.isTransient() ? 0 : -1;
    }
    source.position(source.position() + sent);
    return sent;
  }

  /**
   * Receives into the buffer, which must have room. The consumer must close the descriptors.
   *
   * @return the bytes received; 0 if there are none yet; -1 if the other side has gone
   */
  public int receive(int socket, ByteBuffer target, IntConsumer descriptors) {
    header.iovec(0, bounce.address, Math.min(target.remaining(), BOUNCE_BYTES));
    header.expectDescriptors();
    int received = (int) C.recvmsg(socket, header.address(), MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (received <= 0) {
      return received < 0 && Errno.isTransient() ? 0 : -1;
    }
    header.takeDescriptors(descriptors);
    target.put(bounce.bytes.slice(0, received));
    return received;
  }
}
