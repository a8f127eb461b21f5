package io.mpxyd.daemon.engine.linux;

import static io.mpxyd.channel.Libc.C;
import static io.mpxyd.channel.MessageHeader.MSG_NOSIGNAL;

import io.mpxyd.channel.Errno;
import io.mpxyd.channel.MessageHeader;
import io.mpxyd.daemon.fabric.tcp.Stream;
import io.mpxyd.daemon.memory.Spans;
import java.io.IOException;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** A TCP socket that gathers from and scatters into native memory. */
final class TcpStream implements Stream, IntConsumer {
  private static final int TCP_INFO = 11;

  /** Which word of struct tcp_info is tcpi_min_rtt, in microseconds. */
  private static final int MIN_RTT = 37;

  private final Poller poller;
  private final MessageHeader header;
  private final int fd;
  private final int[] info = new int[MIN_RTT + 1];
  private final int[] infoBytes = new int[1];
  private Stream.@Nullable Events events;
  private boolean awaitingRoom;
  private boolean closed;

  TcpStream(Poller poller, MessageHeader header, int fd) throws IOException {
    this.poller = poller;
    this.header = header;
    this.fd = fd;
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
      events.onReadable();
    }
  }

  @Override
  public int read(Spans target) throws IOException {
    long bytes =
        target.count() == 1
            ? C.recv(fd, address(target, 0), target.length(0), 0)
            : C.recvmsg(fd, describe(target), 0);
    if (bytes > 0) {
      poller.onBytesRead(this);
    }
    return bytes == 0 ? -1 : checked(bytes);
  }

  @Override
  public int write(Spans source) throws IOException {
    int bytes =
        checked(
            source.count() == 1
                ? C.send(fd, address(source, 0), source.length(0), MSG_NOSIGNAL)
                : C.sendmsg(fd, describe(source), MSG_NOSIGNAL));
    if (bytes < source.bytes() && !awaitingRoom) {
      awaitingRoom = true;
      poller.modify(fd, Poller.IN | Poller.OUT);
    }
    return bytes;
  }

  @Override
  public long leastRoundTripNanos() {
    infoBytes[0] = info.length * Integer.BYTES;
    boolean known =
        C.getsockopt(fd, TcpSockets.IPPROTO_TCP, TCP_INFO, info, infoBytes) == 0
            && info[MIN_RTT] > 0;
    return known ? 1000L * info[MIN_RTT] : Long.MAX_VALUE;
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      events = null;
      poller.remove(fd);
      C.close(fd);
    }
  }

  private long describe(Spans spans) {
    for (int i = 0; i < spans.count(); i++) {
      header.iovec(i, address(spans, i), spans.length(i));
    }
    return header.address();
  }

  private static long address(Spans spans, int index) {
    return spans.memory(index).address() + spans.offset(index);
  }

  private static int checked(long result) throws IOException {
    if (result < 0 && !Errno.isTransient()) {
      throw new IOException(Errno.describe(Errno.last()));
    }
    return (int) Math.max(result, 0);
  }
}
