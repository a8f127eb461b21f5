package io.mpxyd.bench.route;

import io.mpxyd.bench.client.Client;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** A TCP proxy on the near side of the mirror, with the kernel's default buffers. */
public final class Proxy {
  private Proxy() {}

  /** Takes its own port, and the far one. */
  public static void main(String[] args) throws IOException {
    ServerSocketChannel door =
        ServerSocketChannel.open()
            .bind(new InetSocketAddress(Mirror.HOST, Integer.parseInt(args[0])));
    System.out.println(Client.READY);
    while (true) {
      SocketChannel near = door.accept();
      SocketChannel far =
          SocketChannel.open(new InetSocketAddress(Mirror.IMAGE, Integer.parseInt(args[1])));
      copy(near, far);
      copy(far, near);
    }
  }

  static void copy(ByteChannel from, ByteChannel to) throws IOException {
    if (to instanceof SocketChannel socket) {
      socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
    }
    ByteBuffer buffer = ByteBuffer.allocateDirect(64 << 10);
    Threads.repeat(
        () -> {
          if (from.read(buffer.clear()) < 0) {
            throw new EOFException("a stream has closed");
          }
          to.write(buffer.flip());
        });
  }
}
