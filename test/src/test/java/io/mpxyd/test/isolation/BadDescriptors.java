package io.mpxyd.test.isolation;

import static io.mpxyd.channel.Libc.C;
import static org.assertj.core.api.Assertions.assertThat;

import io.mpxyd.channel.Errno;
import io.mpxyd.channel.EventFd;
import io.mpxyd.channel.MessageHeader;
import io.mpxyd.channel.NativeStruct;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.test.system.RawClient;
import java.io.IOException;
import java.lang.ref.Reference;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Passes the daemon descriptors that no honest client would. */
final class BadDescriptors {
  static final int MOST_IN_A_MESSAGE = 253;

  private static final int SOL_SOCKET = 1;
  private static final int SCM_RIGHTS = 1;
  private static final int SO_SNDBUF = 7;
  private static final int SO_LINGER = 13;

  private BadDescriptors() {}

  /** One byte, with as many descriptors as the kernel allows. */
  static void passSurplus(RawClient raw) throws IOException {
    int any = EventFd.create();
    int controlBytes = 16 + Integer.BYTES * MOST_IN_A_MESSAGE;
    NativeStruct struct = new NativeStruct(128 + controlBytes);
    // A msghdr at 0, its iovec at 64, its byte at 80 and its cmsghdr at 128.
    struct.bytes.putLong(16, struct.address + 64).putLong(24, 1);
    struct.bytes.putLong(32, struct.address + 128).putLong(40, controlBytes);
    struct.bytes.putLong(64, struct.address + 80).putLong(72, 1);
    struct.bytes.putLong(128, controlBytes).putInt(136, SOL_SOCKET).putInt(140, SCM_RIGHTS);
    for (int i = 0; i < MOST_IN_A_MESSAGE; i++) {
      struct.bytes.putInt(144 + Integer.BYTES * i, any);
    }
    assertThat(C.sendmsg(raw.descriptor(), struct.address, 0)).isOne();
    Reference.reachabilityFence(struct);
    C.close(any);
  }

  /** A socket whose close blocks until the silent port is closed. */
  static int lingering(ServerSocket silent) throws IOException {
    int socket = Errno.check(C.socket(2, 1, 0), "socket"); // AF_INET, SOCK_STREAM
    ByteBuffer address = ByteBuffer.allocate(16).putShort(2, (short) silent.getLocalPort());
    address.put(4, new byte[] {127, 0, 0, 1}).order(ByteOrder.nativeOrder()).putShort(0, (short) 2);
    C.setsockopt(socket, SOL_SOCKET, SO_SNDBUF, new int[] {1 << 20}, 4);
    Errno.check(C.connect(socket, address.array(), 16), "connect");
    NativeStruct filler = new NativeStruct(64 << 10);
    long sent;
    do {
      sent = C.send(socket, filler.address, 64 << 10, MessageHeader.MSG_DONTWAIT);
    } while (sent > 0);
    Reference.reachabilityFence(filler);
    Errno.check(C.setsockopt(socket, SOL_SOCKET, SO_LINGER, new int[] {1, 120}, 8), "SO_LINGER");
    return socket;
  }

  /** Leaves the daemon the last copy of one, and has it drop the client. */
  static void passLingering(RawClient raw, ServerSocket silent) throws IOException {
    int socket = lingering(silent);
    // The daemon keeps a descriptor while its message is unfinished.
    raw.write(ByteBuffer.allocate(1), socket);
    C.close(socket);
    raw.write(ByteBuffer.allocate(3), UnixTransfer.NO_DESCRIPTOR);
    assertThat(raw.awaitHangUp()).contains("cannot have 0 bytes");
  }

  static long threadsStuckClosing() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(
            thread ->
                thread.getName().equals("mpxyd-closer")
                    && thread.getState() == Thread.State.RUNNABLE)
        .count();
  }
}
