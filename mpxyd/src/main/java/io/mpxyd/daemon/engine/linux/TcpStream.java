package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;
import static io.mpxyd.channel.MessageHeader.MSG_NOSIGNAL;

import io.mpxyd.channel.Errno;
import io.mpxyd.channel.MessageHeader;
import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.daemon.fabric.tcp.Stream;
import io.mpxyd.daemon.memory.Spans;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** A TCP socket that gathers from and scatters into native memory, or uses one array. */
final class TcpStream implements Stream, IntConsumer {
  private static final int TCP_INFO = 11;

  private static final int TCP_CONGESTION = 13;
  private static final int TCP_NOTSENT_LOWAT = 25;

  /** Which two words of struct tcp_info are tcpi_pacing_rate. The kernel keeps it, paced or not. */
  private static final int PACING_RATE = 26;

  /** Which word is tcpi_notsent_bytes. */
  private static final int UNSENT = 36;

  /**
   * Two of the kernel's 64 KiB packets. Behind a longer call packets queue up, and BBR then sends
   * each by a timer. In a virtual machine those timers take a third of the sender's core.
   */
  private static final int BBR_CALL_BYTES = 130_000;

  private static final ThreadLocal<MessageHeader> HEADER =
      ThreadLocal.withInitial(() -> new MessageHeader(LinkSizes.MAX_SPANS));

  private final Poller poller;
  private final int callBytes;
  private final int[] info = new int[UNSENT + 1];
  private final int[] option = new int[1];
  private Stream.@Nullable Events events;
  private volatile boolean awaitingRoom;

  /** Only a hint, so a mover may set it at any time. */
  private boolean hasRead;

  /** Negative once it is closed, so that a late call cannot reach another socket. */
  private int fd;

  TcpStream(Poller poller, int fd) throws IOException {
    this(poller, fd, congestionControl(fd).startsWith("bbr") ? BBR_CALL_BYTES : Integer.MAX_VALUE);
  }

  /** It gives the socket at most so many bytes in one system call. */
  TcpStream(Poller poller, int fd, int callBytes) throws IOException {
    this.poller = poller;
    this.fd = fd;
    this.callBytes = callBytes;
    poller.add(fd, Poller.IN, this);
  }

  @Override
  public void setEvents(Stream.Events owner) {
    events = owner;
  }

  @Override
  public void accept(int ready) {
    if (awaitingRoom && (ready & Poller.OUT) != 0 && events != null) {
      awaitingRoom = false;
      poller.modify(fd, Poller.IN);
      events.onWritable();
    }
    if ((ready & ~Poller.OUT) != 0 && events != null) {
      hasRead = false;
      events.onReadable();
      if (hasRead && fd >= 0) {
        poller.onBytesRead(this);
      }
    }
  }

  @Override
  public int read(Spans target) throws IOException {
    long bytes =
        target.count() == 1
            ? receiveOne(target)
            : C.recvmsg(fd, describe(target, 0, target.bytes()), 0);
    hasRead |= bytes > 0;
    return bytes == 0 ? -1 : checked(bytes);
  }

  @Override
  public int write(Spans source) throws IOException {
    int bytes = 0;
    for (int offered = 0; bytes == offered && offered < source.bytes(); ) {
      offered += Math.min(source.bytes() - offered, callBytes);
      bytes += checked(send(source, bytes, offered - bytes));
    }
    if (bytes < source.bytes() && !awaitingRoom) {
      awaitingRoom = true;
      poller.modify(fd, Poller.IN | Poller.OUT);
    }
    return bytes;
  }

  @Override
  public long bytesPerSecond() {
    boolean known = readInfo();
    long rate = (long) info[PACING_RATE + 1] << 32 | Integer.toUnsignedLong(info[PACING_RATE]);
    return known && rate > 0 ? rate : Long.MAX_VALUE;
  }

  @Override
  public boolean hasRunDry() {
    return readInfo() && info[UNSENT] == 0;
  }

  @Override
  public void limitUnsent(int bytes) {
    option[0] = bytes;
    // A kernel that refuses only keeps a longer queue.
    C.setsockopt(fd, TcpSockets.IPPROTO_TCP, TCP_NOTSENT_LOWAT, option, Integer.BYTES);
  }

  @Override
  public void close() {
    if (fd >= 0) {
      events = null;
      poller.remove(fd);
      C.close(fd);
      fd = -1;
    }
  }

  private long receiveOne(Spans one) {
    return one.memory(0).isOnHeap()
        ? C.recv(fd, onHeap(one, 0), one.length(0), 0)
        : C.recv(fd, address(one, 0), one.length(0), 0);
  }

  private long send(Spans source, int from, int bytes) {
    if (source.count() > 1) {
      return C.sendmsg(fd, describe(source, from, bytes), MSG_NOSIGNAL);
    }
    return source.memory(0).isOnHeap()
        ? C.send(fd, onHeap(source, from), bytes, MSG_NOSIGNAL)
        : C.send(fd, address(source, 0) + from, bytes, MSG_NOSIGNAL);
  }

  private static ByteBuffer onHeap(Spans one, int from) {
    return one.memory(0).window(0).position((int) one.offset(0) + from);
  }

  /** Empty if the kernel does not say. */
  private static String congestionControl(int fd) {
    int[] name = new int[4];
    ByteBuffer text = ByteBuffer.allocate(name.length * Integer.BYTES);
    C.getsockopt(fd, TcpSockets.IPPROTO_TCP, TCP_CONGESTION, name, new int[] {text.capacity()});
    text.order(ByteOrder.nativeOrder()).asIntBuffer().put(name);
    return StandardCharsets.US_ASCII.decode(text).toString();
  }

  private boolean readInfo() {
    option[0] = info.length * Integer.BYTES;
    return C.getsockopt(fd, TcpSockets.IPPROTO_TCP, TCP_INFO, info, option) == 0;
  }

  private static long describe(Spans spans, int from, int bytes) {
    MessageHeader header = HEADER.get();
    for (int i = 0, start = 0, listed = 0; start < from + bytes; start += spans.length(i++)) {
      int skipped = Math.max(0, from - start);
      int length = Math.min(spans.length(i), from + bytes - start) - skipped;
      if (length > 0) {
        header.iovec(listed++, address(spans, i) + skipped, length);
      }
    }
    return header.address();
  }

  private static long address(Spans spans, int index) {
    return spans.memory(index).address() + spans.offset(index);
  }

  private static int checked(long result) throws IOException {
    if (result < 0 && !Errno.isTransient()) {
      throw TcpErrors.ofStream(Errno.last());
    }
    return (int) Math.max(result, 0);
  }
}
